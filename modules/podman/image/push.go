package image

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/option"
	"gopack/modules/podman/common"
)

var pushTable = option.Table{
	{Name: "dest", Aliases: []string{"destination"},
		Doc: "Where to push. Unset, it is the image's own name. To `REGISTRY/NAMESPACE` the image's name is added."},
	{Name: "transport", Choices: []string{"dir", "docker-archive", "docker-daemon", "oci-archive", "ostree", "docker", "scp"},
		Doc: "What `dest` is. Unset, it is a registry. `scp` copies with `podman image scp`."},
	{Name: "compress", Type: option.Bool, Doc: "Compress the layers for the `dir` transport."},
	{Name: "format", Choices: []string{"oci", "v2s1", "v2s2"}, Doc: "The manifest's type."},
	{Name: "remove_signatures", Type: option.Bool, Doc: "Do not copy the image's signatures."},
	{Name: "sign_by", Doc: "The GPG key to sign with."},
	{Name: "ssh", Doc: "Podman's SSH client for `scp`: `golang` or `native`."},
	{Name: "extra_args", SecretsIn: common.PasswordsInArguments, Doc: "More arguments for the push, split as a shell would."},
}

type pushOptions struct {
	Dest, Transport, Format, SignBy, SSH, ExtraArgs string
	Compress, RemoveSignatures                      bool
}

func (t *task) planPush() (*transfer, error) {
	push := t.PushArgs
	extra, err := splitArguments("extra_args", push.ExtraArgs)
	if err != nil {
		return nil, err
	}
	destination, err := pushDestination(t.reference(), push.Dest, push.Transport)
	command := slices.Concat([]string{"push"}, t.registryFlags(), flagIf(push.Compress, "--compress"), common.TextFlag("--format", push.Format),
		flagIf(push.RemoveSignatures, "--remove-signatures"), common.TextFlag("--sign-by", push.SignBy))
	if push.Transport == "scp" {
		command = append(common.TextFlag("--ssh", push.SSH), "image", "scp")
	}
	return &transfer{
		verb: "push", action: "Pushed image " + t.reference(), images: []string{destination},
		args: slices.Concat(command, extra, []string{t.reference(), destination}),
	}, err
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
