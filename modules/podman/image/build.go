package image

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/engine/podman"
	"gopack/internal/option"
	"gopack/internal/value"
	"gopack/modules/podman/common"
)

var buildTable = option.Table{
	{Name: "file", Type: option.Path, Doc: "The Containerfile. Unset, it is `Containerfile` or `Dockerfile` in `path`."},
	{Name: "container_file", Doc: "The Containerfile's text."},
	{Name: "target", Doc: "The stage to build."},
	{Name: "format", Default: "oci", Choices: []string{"oci", "docker"}, Doc: "The image's format."},
	{Name: "annotation", Type: option.Dict, Doc: "Annotations for an image in the `oci` format."},
	{Name: "volume", Type: option.List, Elements: option.Str, Doc: "Folders to mount during `RUN`, each `HOST:CONTAINER[:OPTIONS]`."},
	{Name: "cache", Type: option.Bool, Default: true, Doc: "Use cached layers."},
	{Name: "rm", Type: option.Bool, Default: true, Doc: "Remove intermediate containers after a build that works."},
	{Name: "force_rm", Type: option.Bool, Default: false, Doc: "Remove intermediate containers after a build that fails, too."},
	{Name: "extra_args", SecretsIn: common.PasswordsInArguments, Doc: "More arguments for `podman build`, split as a shell would."},
}

type buildOptions struct {
	File, ContainerFile       *string
	Target, Format, ExtraArgs string
	Annotation                *value.Dict
	Volume                    []string
	Cache, Rm, ForceRm        bool
}

// containerfileLabel is the peer's label, so that neither builds again what the other has built.
const containerfileLabel = "containerfile.hash"

// planBuild returns the build that the image needs, or nil.
func (t *task) planBuild(old *podman.Image) (*transfer, error) {
	build, context := t.Build, t.Call.Host.ExpandPath(t.Path)
	file, text, err := t.findContainerfile(context)
	if err != nil {
		return nil, err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	if old != nil && !t.Force && (text == "" || old.Labels[containerfileLabel] == hash) {
		return nil, nil
	}
	if context == "" && file == "" {
		return nil, errors.New("a build needs `path`, `build.file` or `build.container_file`")
	}
	args := slices.Concat([]string{"build", "-t", t.reference()}, t.registryFlags(), t.platformFlags(),
		flagIf(build.ForceRm, "--force-rm"), common.TextFlag("--format", build.Format), common.TextFlag("--target", build.Target),
		[]string{fmt.Sprintf("--rm=%t", build.Rm)}, common.EachWithFlag("--annotation", common.Pairs(common.Texts(build.Annotation))...))
	for _, volume := range build.Volume {
		args = append(args, common.TextFlag("--volume", volume)...)
	}
	args = append(args, flagIf(!build.Cache, "--no-cache")...)
	if text != "" {
		args = append(args, "--label", containerfileLabel+"="+hash)
	}
	extra, err := splitArguments("extra_args", build.ExtraArgs)
	if args = slices.Concat(args, common.TextFlag("--file", file), extra); strings.HasPrefix(context, "-") {
		args = append(args, "./"+context)
	} else if context != "" {
		args = append(args, context)
	}
	command := &transfer{
		verb: "build", action: "Built image " + t.reference() + " from " + cmp.Or(t.Path, "context"),
		args: args, images: append(baseImages(text), t.reference()),
	}
	if build.ContainerFile != nil {
		command.stdin = text
	}
	return command, err
}

// findContainerfile returns the argument for --file, if one is needed, and the file's text if it can be read.
// A file that is not on the host is left to Podman, which also knows URLs.
func (t *task) findContainerfile(context string) (file, text string, err error) {
	var candidates []string
	switch {
	case t.Build.ContainerFile != nil:
		return "-", *t.Build.ContainerFile, nil
	case t.Build.File != nil && *t.Build.File != "":
		file = *t.Build.File
		candidates = []string{file, filepath.Join(context, file)}
	case context != "":
		candidates = []string{filepath.Join(context, "Containerfile"), filepath.Join(context, "Dockerfile")}
	}
	for _, path := range candidates {
		content, err := os.ReadFile(t.Call.Host.Abs(path))
		if err == nil {
			// The peer hashes the file as Python reads text, in which every line ends with a newline alone.
			return file, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content)), nil
		}
		if errors.Is(err, fs.ErrPermission) {
			return "", "", fmt.Errorf("cannot read the Containerfile: %w", err)
		}
	}
	return file, "", nil
}

// baseImages lists what a Containerfile may pull: the images of FROM and --from, and defaults of the ARGs that feed them.
func baseImages(text string) (images []string) {
	for line := range strings.Lines(text) {
		words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
		for i, word := range words {
			_, setting, isPair := strings.Cut(word, "=")
			switch instruction := strings.ToUpper(words[0]); {
			case isPair && (instruction == "ARG" || strings.HasPrefix(word, "--from=")):
				images = append(images, strings.Trim(setting, `"'`)+"/")
			case instruction == "FROM" && i > 0:
				images = append(images, word)
			}
		}
	}
	return images
}
