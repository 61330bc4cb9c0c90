package archive

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/imagearchive"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

// Load is podman_load.
var Load = &module.Module{
	Name: "podman_load", Peers: []string{"containers.podman.podman_load"}, Group: "podman",
	Summary:     "Load Podman images from an archive",
	Description: []string{"Runs `podman load`. It is no change if the host has the archive's images under their names already."},
	Options: option.Table{
		{Name: "input", Aliases: []string{"path"}, Required: true, Doc: "The archive or folder on the host, or a URL."},
		common.ExecutableOption,
	},
	Examples: "- name: Load the web server's image\n  gopack.core.podman_load:\n    input: /srv/web.tar\n",
	Returns:  append([]module.Return{{Name: "image", Type: option.Dict, Doc: "What `podman image inspect` says of the first image."}}, outputReturns...),
	Logic:    module.Converges(runLoad),
}

type loadOptions struct{ Input, Executable string }

// localPath completes a path on the host, and leaves a URL alone.
func localPath(h *host.Host, place string) (path string, isLocal bool) {
	if strings.Contains(place, "://") {
		return place, false
	}
	return h.Abs(h.ExpandPath(place)), true
}

func runLoad(call *module.Call, o *loadOptions) error {
	client := podman.New(call.Host, o.Executable)
	path, isLocal := localPath(call.Host, o.Input)
	call.Result["image"] = ""
	_, err := call.Converge(converge.Resource{Kind: "archive", Name: path, Plan: func() (_ *converge.Change, err error) {
		var images []imagearchive.Image
		if isLocal {
			images, err = imagearchive.Read(path)
		}
		// In check mode, an earlier task may not have made the archive.
		if err != nil && (!call.Check || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("Image loading failed: %w", err) //nolint:staticcheck // Plays match the peer's words.
		}
		if first, err := loadedAlready(client, images); first != nil || err != nil {
			if first != nil {
				call.Result["image"] = first.Raw
			}
			return nil, err
		}
		return converge.Do(func() error { return load(call, client, path) }), nil
	}})
	call.Result["stdout"], call.Result["stderr"] = client.LastOutput.Stdout, client.LastOutput.Stderr
	return err
}

// loadedAlready returns the first of the images, if the host has them all under their names.
func loadedAlready(client *podman.Client, images []imagearchive.Image) (first *podman.Image, err error) {
	for _, image := range images {
		if len(image.Names) == 0 {
			return nil, nil
		}
		for _, name := range image.Names {
			found, err := podman.Inspect[podman.Image](client, "image", name)
			if found == nil || !image.HasID(found.ID) {
				return nil, err
			}
			first = cmp.Or(first, found)
		}
	}
	return first, nil
}

func load(call *module.Call, client *podman.Client, path string) error {
	list := func() ([]string, error) {
		text, err := client.Query("image", "ls", "--no-trunc", "--format", "{{.ID}}={{.Repository}}:{{.Tag}}")
		return slices.Sorted(strings.FieldsSeq(text)), err
	}
	before, err := list()
	if err != nil {
		return err
	}
	output, err := client.Run(host.Command{Argv: []string{"image", "load", "--input", path}, Changes: true, Timeout: host.NoTimeout})
	if err != nil {
		return fmt.Errorf("Image loading failed: %s: %w", path, err) //nolint:staticcheck // Plays match the peer's words.
	}
	// The line is `Loaded image: NAME`, or `Loaded image(s): NAME,NAME` in older versions.
	_, rest, _ := strings.Cut(output.Stdout, "Loaded image")
	if words := strings.Fields(strings.ReplaceAll(rest, ",", " ")); len(words) > 1 {
		err = describe(call, client, "image", words[1])
	}
	after, listErr := list()
	if err = cmp.Or(err, listErr); err == nil && slices.Equal(before, after) {
		return converge.ErrUnchanged
	}
	return converge.LeftChanged(err)
}

func describe(call *module.Call, client *podman.Client, kind, name string) error {
	found, err := podman.Inspect[podman.Document](client, kind, name)
	if found != nil {
		call.Result[kind] = found.Raw
	}
	return err
}

// Import is podman_import.
var Import = &module.Module{
	Name: "podman_import", Peers: []string{"containers.podman.podman_import"}, Group: "podman",
	Summary: "Make a Podman image from a tar archive of files, or fill a volume from one",
	Description: []string{"Runs `podman import` or `podman volume import`, and always reports a change. " +
		"A plain, gzip or bzip2 archive is read to its end first, so a damaged one changes nothing."},
	Options: option.Table{
		{Name: "src", Required: true, Doc: "The archive on the host or, for an image, a URL."},
		{Name: "volume", Doc: "The volume to add the files to. It must exist. Unset, an image is made."},
		{Name: "commit_message", Doc: "The image's comment."},
		{Name: "change", Type: option.List, Elements: option.Dict, Doc: "Instructions for the image, such as `{CMD: /bin/sh}`."},
		common.ExecutableOption,
	},
	Rules:    []option.Rule{option.Exclusive("volume", "commit_message"), option.Exclusive("volume", "change")},
	Examples: "- name: Restore the data\n  gopack.core.podman_import:\n    src: /srv/shop-data.tar\n    volume: shop-data\n",
	Returns: append([]module.Return{
		{Name: "image", Type: option.Dict, Doc: "What `podman image inspect` says of the new image, or empty text."},
		{Name: "volume", Type: option.Dict, Doc: "What `podman volume inspect` says of the volume, or empty text."},
		{Name: "podman_command", Doc: "The command."},
	}, outputReturns...),
	Logic: module.Plans(runImport),
}

type importOptions struct {
	Src, Volume, CommitMessage, Executable string
	Change                                 []*value.Dict
}

func runImport(call *module.Call, o *importOptions) (*module.Plan, error) {
	client := podman.New(call.Host, o.Executable)
	path, isLocal := localPath(call.Host, o.Src)
	args := append([]string{"image", "import"}, common.TextFlag("--message", o.CommitMessage)...)
	for _, change := range o.Change {
		for instruction, argument := range change.All() {
			args = append(args, "--change", instruction+"="+value.Str(argument))
		}
	}
	if args = append(args, "--", path); o.Volume != "" {
		args = []string{"volume", "import", "--", o.Volume, path}
	}
	maps.Copy(call.Result, module.Result{"image": "", "volume": "", "stdout": "", "stderr": "", "podman_command": client.Line(args...)})
	// In check mode, an earlier task may not have made the archive.
	if err := imagearchive.Check(path); isLocal && err != nil && (!call.Check || !errors.Is(err, fs.ErrNotExist)) {
		return nil, fmt.Errorf("cannot import: %w", err)
	}
	return &module.Plan{Changed: true, Apply: func() error {
		output, err := client.Run(host.Command{Argv: args, Changes: true, Timeout: host.NoTimeout})
		if call.Result["stdout"], call.Result["stderr"] = output.Stdout, output.Stderr; err != nil {
			return fmt.Errorf("cannot import %s: %w", o.Src, err)
		} else if o.Volume != "" {
			return describe(call, client, "volume", o.Volume)
		}
		_, id, _ := strings.Cut(output.Stdout, "sha256:")
		return describe(call, client, "image", strings.TrimSpace(id))
	}}, nil
}
