package podman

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

	thehost "gopack/internal/host"

	"github.com/tidwall/gjson"

	"gopack/internal/option"
)

var imageBuildOptions = option.Table{
	{Name: "file", Type: option.Path, Doc: "The Containerfile. Unset, it is `Containerfile` or `Dockerfile` in `path`."},
	{Name: "container_file", Doc: "The Containerfile's text."},
	{Name: "target", Doc: "The stage to build."},
	{Name: "format", Default: "oci", Choices: []string{"oci", "docker"}, Doc: "The image's format."},
	{Name: "annotation", Type: option.Dict, Doc: "Annotations for an image in the `oci` format."},
	{Name: "volume", Type: option.List, Elements: option.Str, Doc: "Folders to mount during `RUN`, each `HOST:CONTAINER[:OPTIONS]`."},
	{Name: "cache", Type: option.Bool, Default: true, Doc: "Use cached layers."},
	{Name: "rm", Type: option.Bool, Default: true, Doc: "Remove intermediate containers after a build that works."},
	{Name: "force_rm", Type: option.Bool, Default: false, Doc: "Remove intermediate containers after a build that fails, too."},
	{Name: "extra_args", Doc: "More arguments for `podman build`, split as a shell would."},
}

// containerfileLabel is the peer's label, so that neither builds again what the other has built.
const containerfileLabel = "containerfile.hash"

// imageBuild returns the build that the image needs, or nil.
func imageBuild(t *resourceTask, reference string, old gjson.Result) (*imageStep, error) {
	build, context := t.Args.Sub("build"), t.Args.String("path")
	file, text, err := findContainerfile(build, context)
	if err != nil {
		return nil, err
	}
	// The peer hashes the file as Python reads text, with every line ending a newline.
	if !build.Has("container_file") {
		text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	if old.Exists() && !t.Args.Bool("force") && (text == "" || old.Get("Labels").Map()[containerfileLabel].Str == hash) {
		return nil, nil
	}
	if context == "" && file == "" {
		return nil, errors.New("a build needs `path`, `build.file` or `build.container_file`")
	}
	extra, err := extraImageArguments("extra_args", build)
	args := slices.Concat([]string{"build", "-t", reference}, registryFlags(t.Args), imageFlags(t.Args, "arch", "platform"),
		imageFlags(build, "force_rm", "format", "target"), []string{fmt.Sprintf("--rm=%t", build.Bool("rm"))},
		eachWithFlag("--annotation", sortedPairs(textsOfDict(build.Dict("annotation")))...),
		eachWithFlag("--volume", slices.DeleteFunc(build.Strings("volume"), func(text string) bool { return text == "" })...))
	if !build.Bool("cache") {
		args = append(args, "--no-cache")
	}
	if text != "" {
		args = append(args, "--label", containerfileLabel+"="+hash)
	}
	if file != "" {
		args = append(args, "--file", file)
	}
	if args = append(args, extra...); strings.HasPrefix(context, "-") {
		args = append(args, "./"+context)
	} else if context != "" {
		args = append(args, thehost.TODO().ExpandPath(context))
	}
	return &imageStep{
		verb: "build", action: "Built image " + reference + " from " + cmp.Or(context, "context"),
		args: args, stdin: build.String("container_file"), images: append(baseImages(text), reference),
	}, err
}

// findContainerfile returns the argument for --file, if one is needed, and the text where it can be had.
// A file that is not here is left to Podman, which also knows URLs.
func findContainerfile(build option.Args, context string) (file, text string, err error) {
	if build.Has("container_file") {
		return "-", build.String("container_file"), nil
	}
	file, context = build.String("file"), thehost.TODO().ExpandPath(context)
	candidates := []string{file, filepath.Join(context, file)}
	if file == "" && context == "" {
		return "", "", nil
	} else if file == "" {
		candidates = []string{filepath.Join(context, "Containerfile"), filepath.Join(context, "Dockerfile")}
	}
	for _, path := range candidates {
		content, err := os.ReadFile(path)
		if err == nil {
			return file, string(content), nil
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
