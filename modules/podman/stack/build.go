package stack

import (
	"fmt"
	"os"
	"path/filepath"

	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
	"gopack/modules/podman/quadlet"
)

// Build is podman_quadlet_build.
var Build = &module.Module{
	Name: "podman_quadlet_build", Peers: []string{"containers.podman.podman_quadlet_build"}, Group: "podman",
	Summary: "Write a Quadlet file that builds an image",
	Description: []string{"Writes a `.build` file, from which systemd makes a service that runs `podman build`. The task itself builds nothing. " +
		"A `.container` file that says `Image=NAME.build` has the image built when it starts. Running it needs Podman 5.2 or later."},
	Options: append(option.Table{
		{Name: "name", Required: true, Doc: "The name of the image, with its tag. Its last part names the file."},
		{Name: "file", Type: option.Path, Doc: "The Containerfile."},
		{Name: "set_working_directory", Aliases: []string{"setworkingdirectory"},
			Doc: "The build's context: a folder, a URL, `file` for the Containerfile's folder, or `unit` for the Quadlet file's."},
		{Name: "annotation", Type: option.Dict, Forwarded: true, Doc: "Annotations for the image."},
		{Name: "arch", Forwarded: true, Doc: "The architecture to build for."},
		{Name: "variant", Forwarded: true, Doc: "The variant of that architecture."},
		{Name: "target", Forwarded: true, Doc: "The stage to build."},
		{Name: "build_args", Aliases: []string{"buildargs"}, Type: option.Dict, Forwarded: true, Private: true,
			Doc: "Values for the `ARG` instructions. The diff does not show them."},
		{Name: "env", Type: option.Dict, Forwarded: true, Doc: "Environment variables for the image."},
		{Name: "labels", Type: option.Dict, Forwarded: true, Doc: "Labels for the image."},
		{Name: "cache", Type: option.Bool, Forwarded: true, Doc: "If false, no layer of an earlier build is used."},
		{Name: "force_rm", Type: option.Bool, Forwarded: true, Doc: "Remove the build's containers after a failure too."},
		{Name: "ignore_file", Aliases: []string{"ignorefile"}, Type: option.Path, Forwarded: true, Doc: "The file to read in place of `.containerignore`."},
		{Name: "pull", Choices: []string{"always", "missing", "never", "newer"}, Forwarded: true, Doc: "When to pull the base images."},
		{Name: "retry", Type: option.Int, Forwarded: true, Doc: "How often a failed pull is tried again."},
		{Name: "retry_delay", Aliases: []string{"retrydelay"}, Forwarded: true, Doc: "The time between those tries, such as `5s`."},
		textList("dns", "Name servers for the build."),
		textList("dns_opt", "Resolver options for the build.", "dns_option"),
		textList("dns_search", "Search domains for the build."),
		textList("group_add", "More groups for the user of each `RUN`.", "groups"),
		textList("network", "The network of each `RUN`.", "net", "network_mode"),
		textList("secret", "Secrets for the build, such as `id=token,src=/etc/token`."),
		textList("volume", "Volumes to mount in each `RUN`."),
		textList("cmd_args", "More arguments for `podman build`. Each item becomes a `PodmanArgs=` line as it is."),
		{Name: "authfile", Aliases: []string{"auth_file"}, Type: option.Path, Forwarded: true, Doc: "The file that holds the logins to registries."},
		{Name: "username", Doc: "The user for the registries that the Containerfile names."},
		{Name: "password", Secret: true, Doc: "That user's password. It is kept in a private file beside the Quadlet file."},
		{Name: "ca_cert_dir", Type: option.Path, Forwarded: true, Doc: "The folder of certificates for the registries."},
		{Name: "validate_certs", Aliases: []string{"tlsverify", "tls_verify"}, Type: option.Bool, Forwarded: true, Doc: "Whether a registry must have a valid certificate."},
		common.ExecutableOption,
	}, quadlet.FileTable()...),
	Rules: []option.Rule{option.Together("username", "password"), option.Exclusive("authfile", "username"), option.OneOf("file", "set_working_directory")},
	Examples: `- name: Build the shop's image when its service starts
  gopack.core.podman_quadlet_build:
    name: localhost/shop:1
    file: /srv/shop/Containerfile
    set_working_directory: file
`,
	Returns: []module.Return{{Name: "quadlet_path", Doc: "The Quadlet file."}, {Name: "quadlet_service", Doc: "The service that systemd makes from it."}},
	Logic:   module.Converges(runBuild),
}

func textList(name, doc string, aliases ...string) option.Option {
	return option.Option{Name: name, Aliases: aliases, Type: option.List, Elements: option.Str, Forwarded: true, Doc: doc}
}

type buildOptions struct{ Name, File, SetWorkingDirectory, Username, Password, Executable string }

func runBuild(call *module.Call, o *buildOptions) error {
	client := podman.New(call.Host, o.Executable)
	var authFile []byte
	if o.Username != "" {
		registries, err := client.RegistriesOf(append(o.baseImages(), o.Name))
		if err != nil {
			return fmt.Errorf("cannot tell which registries the login is for: %w", err)
		}
		authFile = podman.AuthFileContent(o.Username, o.Password, registries...)
	}
	return quadlet.Converge(call, quadlet.Task{Kind: quadlet.Build(authFile), Args: call.Args, Client: client})
}

// baseImages returns the images that the Containerfile builds on. A file that is not there yet has none.
func (o *buildOptions) baseImages() []string {
	paths := []string{o.File, filepath.Join(o.SetWorkingDirectory, o.File)}
	if o.File == "" {
		paths = []string{o.SetWorkingDirectory + "/Containerfile", o.SetWorkingDirectory + "/Dockerfile"}
	}
	for _, path := range paths {
		if content, err := os.ReadFile(path); err == nil {
			return podman.BaseImages(string(content))
		}
	}
	return nil
}
