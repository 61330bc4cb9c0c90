// Package archive holds the modules that move Podman's images, containers and volumes into archives and out of them.
package archive

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gopack/internal/engine/imagearchive"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

var (
	forceOption = option.Option{Name: "force", Type: option.Bool, Default: true, Doc: "Replace `dest` if it exists. If false, an existing one is left alone."}

	outputReturns = []module.Return{{Name: "stdout", Doc: "What Podman printed."}, {Name: "stderr", Doc: "What Podman printed as errors."}}
)

// Save is podman_save.
var Save = &module.Module{
	Name: "podman_save", Peers: []string{"containers.podman.podman_save"}, Group: "podman",
	Summary: "Save Podman images in an archive",
	Description: []string{"Runs `podman save`. The new archive replaces the old one in one step, so a failure leaves the old one. " +
		"Under this module's own name, an archive that comes out the same is no change."},
	Options: option.Table{
		{Name: "image", Type: option.List, Elements: option.Str, Required: true,
			Doc: "The images. Without `multi_image_archive`, those after the first are more names for it."},
		{Name: "dest", Aliases: []string{"path"}, Required: true, Doc: "The file or folder to write."},
		{Name: "format", Choices: []string{"docker-archive", "oci-archive", "oci-dir", "docker-dir"}, Doc: "The format. Unset, it is `docker-archive`."},
		{Name: "compress", Type: option.Bool, Doc: "Compress the layers, in a folder format."},
		{Name: "multi_image_archive", Type: option.Bool, Doc: "Put several images in one `docker-archive`."},
		forceOption,
		common.ExecutableOption,
	},
	Examples: "- name: Save the web server's image\n  gopack.core.podman_save:\n    image: localhost/web:1.4\n    dest: /srv/web.tar\n",
	Returns:  outputReturns,
	Logic:    module.Converges(runSave),
}

type saveOptions struct {
	Image                              []string
	Dest, Format, Executable           string
	Compress, MultiImageArchive, Force bool
}

func (o *saveOptions) Validate() error {
	if o.Compress && !strings.HasSuffix(o.Format, "-dir") {
		return errors.New("Compression is only supported for oci-dir and docker-dir format") //nolint:staticcheck // Plays match the peer's words.
	} else if len(o.Image) == 0 {
		return errors.New("image names no image")
	}
	return nil
}

func runSave(call *module.Call, o *saveOptions) error {
	client := podman.New(call.Host, o.Executable)
	args := append([]string{"image", "save"}, common.TextFlag("--format", o.Format)...)
	if o.Compress {
		args = append(args, "--compress")
	}
	if o.MultiImageArchive {
		args = append(args, "--multi-image-archive")
	}
	out := &output{call: call, client: client, path: o.Dest, isDir: strings.HasSuffix(o.Format, "-dir"), force: o.Force, args: args, names: o.Image}
	if !call.AsPeer && !o.MultiImageArchive && len(o.Image) == 1 && cmp.Or(o.Format, "docker-archive") == "docker-archive" {
		out.isCurrent = func(path string) bool {
			saved, _ := imagearchive.Read(path)
			image, _ := podman.Inspect[podman.Image](client, "image", o.Image[0])
			return image != nil && len(saved) == 1 && saved[0].HasID(image.ID) && len(saved[0].Names) == 1 &&
				slices.Contains(image.RepoTags, saved[0].Names[0]) && podman.IsNameOf(o.Image[0], saved[0].Names[0])
		}
	}
	return out.converge()
}

// Export is podman_export.
var Export = &module.Module{
	Name: "podman_export", Peers: []string{"containers.podman.podman_export"}, Group: "podman",
	Summary: "Export the files of a Podman container or volume",
	Description: []string{"Writes a tar archive. It replaces the old one in one step, so a failure leaves the old one. " +
		"Under this module's own name, an archive that comes out the same is no change. Check mode cannot know that."},
	Options: option.Table{
		{Name: "container", Doc: "The container to export."},
		{Name: "volume", Doc: "The volume to export."},
		{Name: "dest", Required: true, Doc: "The file to write."},
		forceOption,
		common.ExecutableOption,
	},
	Rules:    []option.Rule{option.Exclusive("container", "volume"), option.OneOf("container", "volume")},
	Examples: "- name: Back the data up\n  gopack.core.podman_export:\n    volume: shop-data\n    dest: /srv/shop-data.tar\n",
	Returns:  outputReturns,
	Logic:    module.Converges(runExport),
}

type exportOptions struct {
	Container, Volume, Dest, Executable string
	Force                               bool
}

func runExport(call *module.Call, o *exportOptions) error {
	out := &output{call: call, client: podman.New(call.Host, o.Executable), path: o.Dest, force: o.Force, args: []string{"container", "export"}, names: []string{o.Container}}
	if o.Container == "" {
		out.args[0], out.names[0] = "volume", o.Volume
	}
	return out.converge()
}
