package image

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/modules/podman/common"
)

// transfer is a pull, a build or a push: a command that may talk to a registry.
type transfer struct {
	verb, action string
	args         []string
	stdin        string
	// images names the images whose registries get the task's login.
	images []string
}

// inheritedAuthFile is how Podman reaches the first file that it inherits.
const inheritedAuthFile = "/proc/self/fd/3"

// registryFlags says how to reach a registry. A password goes in a file, because --creds would show it to every user.
func (o *options) registryFlags() (flags []string) {
	if o.ValidateCerts != nil {
		flags = append(flags, "--tls-verify="+strconv.FormatBool(*o.ValidateCerts))
	}
	authFile := o.AuthFile
	if o.Username != "" {
		authFile = inheritedAuthFile
	}
	return slices.Concat(flags, common.TextFlag("--cert-dir", o.CACertDir), common.TextFlag("--authfile", authFile))
}

func (t *task) transfer(what transfer) error {
	what.args = t.takeLogin(what.args, "--authfile", inheritedAuthFile)
	command := host.Command{Argv: what.args, Stdin: strings.NewReader(what.stdin), Changes: true}
	if slices.Contains(what.args, inheritedAuthFile) {
		registries, err := t.registriesOf(what.images)
		if err != nil {
			return err
		}
		file, err := podman.NamelessFile(t.Call.Host, podman.AuthFileContent(t.Username, t.Password, registries...))
		if err != nil {
			return fmt.Errorf("cannot hand the login to Podman: %w", err)
		}
		defer func() { _ = file.Close() }()
		command.Files = []*os.File{file}
	}
	// The result's `stdout` holds what a build printed as well as what the push after it printed.
	earlier := t.Client.LastOutput.Stdout
	output, err := t.Client.Run(command)
	t.Client.LastOutput.Stdout = earlier + output.Stdout
	if err != nil {
		return fmt.Errorf("cannot %s image %s: %w", what.verb, t.reference(), err)
	}
	return nil
}

// takeLogin makes a --creds among the user's further arguments the task's login, and puts other words in its place.
func (o *options) takeLogin(args []string, replacement ...string) []string {
	for i, word := range args {
		words := args[i:min(i+2, len(args))]
		if strings.HasPrefix(word, "--creds=") {
			words = words[:1]
		} else if word != "--creds" {
			continue
		}
		if login := strings.Join(podman.FlagValues(words, "--creds"), ""); strings.Contains(login, ":") {
			o.Username, o.Password, _ = strings.Cut(login, ":")
			return slices.Concat(args[:i], replacement, args[i+len(words):])
		}
	}
	return args
}

// registriesOf names the hosts of the images. An image with a short name may be on any host that Podman searches.
func (t *task) registriesOf(images []string) ([]string, error) {
	var hosts []string
	for _, image := range images {
		hosts = append(hosts, podman.RegistryOf(image))
	}
	if !slices.Contains(hosts, "") {
		return hosts, nil
	}
	searched, err := t.Client.SearchedRegistries()
	return slices.Concat(slices.DeleteFunc(hosts, func(name string) bool { return name == "" }), searched, []string{"docker.io"}), err
}
