package podman

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/option"
	"gopack/internal/python/shellwords"
)

var imagePushOptions = option.Table{
	{Name: "dest", Aliases: []string{"destination"},
		Doc: "Where to push. Unset, it is the image's own name. To `REGISTRY/NAMESPACE` the image's name is added."},
	{Name: "transport", Choices: []string{"dir", "docker-archive", "docker-daemon", "oci-archive", "ostree", "docker", "scp"},
		Doc: "What `dest` is. Unset, it is a registry. `scp` copies with `podman image scp`."},
	{Name: "compress", Type: option.Bool, Doc: "Compress the layers for the `dir` transport."},
	{Name: "format", Choices: []string{"oci", "v2s1", "v2s2"}, Doc: "The manifest's type."},
	{Name: "remove_signatures", Type: option.Bool, Doc: "Do not copy the image's signatures."},
	{Name: "sign_by", Doc: "The GPG key to sign with."},
	{Name: "ssh", Doc: "Podman's SSH client for `scp`: `golang` or `native`."},
	{Name: "extra_args", Doc: "More arguments for the push, split as a shell would."},
}

// imageStep is a command that may talk to a registry.
type imageStep struct {
	verb, action string
	args         []string
	stdin        string
	// images are those whose registries are given the task's login.
	images []string
}

// inheritedAuthFile is how Podman reaches the first file that it inherits.
const inheritedAuthFile = "/proc/self/fd/3"

func (s *imageStep) run(t *resourceTask) error {
	in := invocation{args: s.args, stdin: strings.NewReader(s.stdin)}
	if slices.Contains(s.args, inheritedAuthFile) {
		registries, err := s.registries(t.podman)
		if err != nil {
			return err
		}
		file, err := namelessFile(authFileContent(t.Args.String("username"), t.Args.String("password"), registries...))
		if err != nil {
			return fmt.Errorf("cannot hand the login to Podman: %w", err)
		}
		defer func() { _ = file.Close() }()
		in.inherit = []*os.File{file}
	}
	earlier := t.podman.last.Stdout
	output, err := t.podman.changeWith(in)
	t.podman.last.Stdout = earlier + output.Stdout
	if err != nil {
		return fmt.Errorf("cannot %s image %s: %w", s.verb, imageReference(t.Args), err)
	}
	return nil
}

// registries names the hosts of the step's images. A short name may be on any that Podman searches.
func (s *imageStep) registries(podman *engine) ([]string, error) {
	var hosts []string
	for _, image := range s.images {
		hosts = append(hosts, registryOf(image))
	}
	if !slices.Contains(hosts, "") {
		return hosts, nil
	}
	searched, err := searchedRegistries(podman)
	return slices.Concat(slices.DeleteFunc(hosts, func(host string) bool { return host == "" }), searched, []string{"docker.io"}), err
}

// registryOf returns the host that an image's name begins with, or "" for a short name.
func registryOf(image string) string {
	host, _, found := strings.Cut(strings.TrimPrefix(image, "docker://"), "/")
	if !found || (!strings.ContainsAny(host, ".:") && host != "localhost") {
		return ""
	}
	return host
}

// registryFlags says how to reach a registry. A password goes in a file, for --creds would show it to every user.
func registryFlags(args option.Args) (flags []string) {
	if args.Has("validate_certs") {
		flags = append(flags, "--tls-verify="+strconv.FormatBool(args.Bool("validate_certs")))
	}
	if dir := args.String("ca_cert_dir"); dir != "" {
		flags = append(flags, "--cert-dir", dir)
	}
	if args.String("username") != "" {
		return append(flags, "--authfile", inheritedAuthFile)
	}
	if path := args.String("auth_file"); path != "" {
		return append(flags, "--authfile", path)
	}
	return flags
}

// imageFlags spells options that are text, or true, as flags of the same name.
func imageFlags(args option.Args, names ...string) (flags []string) {
	for _, name := range names {
		flag := "--" + strings.ReplaceAll(name, "_", "-")
		if text, _ := args.Value(name).(string); text != "" {
			flags = append(flags, flag, text)
		} else if args.Value(name) == true {
			flags = append(flags, flag)
		}
	}
	return flags
}

func extraImageArguments(name string, args option.Args) ([]string, error) {
	words, err := shellwords.Split(args.String(name))
	if err != nil {
		return nil, fmt.Errorf("cannot split %s into words: %w", name, err)
	}
	return words, nil
}

func imagePush(t *resourceTask, reference string) (*imageStep, error) {
	settings := t.Args.Sub("push_args")
	extra, err := extraImageArguments("extra_args", settings)
	if err != nil {
		return nil, err
	}
	destination, err := pushDestination(reference, settings.String("dest"), settings.String("transport"))
	if err != nil {
		return nil, err
	}
	command := slices.Concat([]string{"push"}, registryFlags(t.Args), imageFlags(settings, "compress", "format", "remove_signatures", "sign_by"))
	if settings.String("transport") == "scp" {
		command = append(imageFlags(settings, "ssh"), "image", "scp")
	}
	return &imageStep{
		verb: "push", action: "Pushed image " + reference, images: []string{destination},
		args: slices.Concat(command, extra, []string{reference, destination}),
	}, nil
}

func pushDestination(reference, given, transport string) (string, error) {
	dest := cmp.Or(given, reference)
	switch {
	case strings.HasPrefix(dest, "-"):
		return "", fmt.Errorf("push_args.dest %q must not begin with a dash", dest)
	case transport == "scp" && given == "":
		return "", errors.New("the transport scp needs push_args.dest")
	case transport == "scp" && !strings.Contains(dest, "::"):
		return dest + "::", nil
	case transport == "scp":
		return dest, nil
	case transport == "docker":
		return "docker://" + dest, nil
	case transport == "ostree":
		name, _, _ := strings.Cut(reference[strings.LastIndex(reference, "/")+1:], ":")
		return "ostree:" + name + "@" + dest, nil
	case transport == "docker-daemon" && !strings.Contains(dest, ":"):
		return "docker-daemon:" + dest + ":latest", nil
	case transport != "":
		return transport + ":" + dest, nil
	case !strings.ContainsAny(dest, ":@") && strings.Count(strings.TrimRight(dest, "/"), "/") == 1:
		return strings.TrimRight(dest, "/") + "/" + reference, nil
	case !strings.ContainsAny(dest, "/@") && !strings.Contains(dest, "docker-daemon"):
		return "", fmt.Errorf("cannot push to %q, which names no registry: set push_args.dest to REGISTRY/NAME:TAG", dest)
	}
	return dest, nil
}
