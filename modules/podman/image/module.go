// Package image is the module podman_image.
package image

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/python/shellwords"
	"gopack/internal/value"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
	"gopack/modules/podman/resource"
)

// Module is podman_image.
var Module = &module.Module{
	Name: "podman_image", Peers: []string{"containers.podman.podman_image"}, Group: "podman",
	Summary: "Pull, build, push or remove a Podman image",
	Description: []string{
		"Pulls an image that is missing, or builds it if the task gives a `path` or a Containerfile. " +
			"It is built again when the Containerfile changes; for other changes use `force`.",
		"A forced pull or build reports a change only if the name then stands for another image. Check mode cannot know that, and reports one.",
	},
	Options: slices.Concat(option.Table{
		{Name: "name", Required: true, Doc: "The image's name, with or without a tag or digest. With `state: absent` it may be an ID."},
		{Name: "tag", Default: "latest", Doc: "The tag or digest, if `name` has none."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present", "build", "quadlet"},
			Doc: "Whether the image exists. `build` never pulls it. `quadlet` writes an `.image` file instead."},
		{Name: "pull", Type: option.Bool, Default: true, Doc: "With `false`, a missing image fails the task."},
		{Name: "pull_extra_args", SecretsIn: common.PasswordsInArguments, Doc: "More arguments for `podman pull`, split as a shell would."},
		{Name: "arch", Doc: "The architecture to pull or build for. An image for another counts as missing."},
		{Name: "platform", Doc: "The platform to pull or build for, as `OS/ARCH[/VARIANT]`. An image for another system or architecture counts as missing."},
		{Name: "force", Type: option.Bool, Default: false,
			Doc: "Pull or build although the image exists. With `state: absent`, also remove the containers that use it."},
		{Name: "path", Doc: "The build context: a folder on the host, or a URL."},
		{Name: "build", Aliases: []string{"build_args", "buildargs"}, Type: option.Dict, Default: value.NewDict(),
			Doc: "How to build.", Options: buildTable, Rules: []option.Rule{option.Exclusive("file", "container_file")}},
		{Name: "push", Type: option.Bool, Default: false, Doc: "Push the image. That always counts as a change."},
		{Name: "push_args", Type: option.Dict, Default: value.NewDict(), Doc: "Where and how to push.", Options: pushTable},
		{Name: "username", Doc: "The user for the registry."},
		{Name: "password", Secret: true, Doc: "The password or token for the registry."},
		{Name: "auth_file", Aliases: []string{"authfile"}, Type: option.Path, Doc: "A file of logins, as `podman_login` writes."},
		{Name: "ca_cert_dir", Type: option.Path, Doc: "A folder with certificates for the registry."},
		{Name: "validate_certs", Aliases: []string{"tlsverify", "tls_verify"}, Type: option.Bool,
			Doc: "Demand HTTPS and a valid certificate. Unset, `registries.conf` decides."},
		common.ExecutableOption,
	}, quadlet.Table),
	Rules: []option.Rule{option.Together("username", "password"), option.Exclusive("auth_file", "username"), option.Exclusive("arch", "platform")},
	Examples: `- name: Pull an image
  gopack.core.podman_image:
    name: registry.example.com/web
    tag: "1.4"

- name: Build an image and push it
  gopack.core.podman_image:
    name: registry.example.com/web:1.5
    path: /srv/web
    push: true
`,
	Returns: slices.Concat([]module.Return{
		{Name: "image", Type: option.Raw, Doc: "What `podman image inspect` says, as a list of one; `{state: Deleted}` after a removal; else empty."},
		{Name: "actions", Type: option.List, Doc: "What was done: `Pulled image NAME`, `Built image NAME from PATH`, `Pushed image NAME`, `Removed image NAME`."},
	}, common.Returns[1:], quadlet.Returns),
	Logic: module.Converges(run),
}

type options struct {
	resource.Options
	quadlet.FileOptions
	Tag, Arch, Platform, Path, PullExtraArgs string
	Pull, Force, Push                        bool
	Build                                    buildOptions
	PushArgs                                 pushOptions
	Username, Password, AuthFile, CACertDir  string
	ValidateCerts                            *bool
}

func (o *options) Validate() error { return errors.Join(o.CheckName("image"), o.CheckState(o.State)) }

// reference joins name and tag. A tag or digest in the name wins.
func (o *options) reference() string {
	name, tag := o.Name, cmp.Or(o.Tag, "latest")
	switch {
	case strings.ContainsAny(name[strings.LastIndex(name, "/")+1:], ":@"):
		return name
	case strings.HasPrefix(tag, "sha256:"):
		return name + "@" + tag
	}
	return name + ":" + tag
}

// fitsPlatform reports whether an image is for the task's `arch` or `platform`. Podman does not show an image's variant.
func (o *options) fitsPlatform(image *podman.Image) bool {
	system, rest, _ := strings.Cut(o.Platform, "/")
	arch, _, _ := strings.Cut(cmp.Or(rest, o.Arch), "/")
	arch = cmp.Or(map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "armhf": "arm"}[arch], arch)
	return (arch == "" || image.Architecture == arch) && (system == "" || image.Os == system)
}

func (o *options) platformFlags() []string {
	return append(common.TextFlag("--arch", o.Arch), common.TextFlag("--platform", o.Platform)...)
}

// flagIf returns a flag that takes no value, or nothing.
func flagIf(on bool, flag string) []string {
	if !on {
		return nil
	}
	return []string{flag}
}

// splitArguments splits the text of an option such as `extra_args`.
func splitArguments(name, text string) ([]string, error) {
	words, err := shellwords.Split(text)
	if err != nil {
		return nil, fmt.Errorf("cannot split %s into words: %w", name, err)
	}
	return words, nil
}
