// Package tools holds Podman's small modules, each of which wraps one of its commands.
package tools

import (
	"fmt"
	"slices"

	"github.com/distribution/reference"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/podman/common"
)

var outputReturns = []module.Return{{Name: "stdout", Doc: "What Podman printed."}, {Name: "stderr", Doc: "What Podman printed as errors."}}

// Tag is podman_tag.
var Tag = &module.Module{
	Name: "podman_tag", Peers: []string{"containers.podman.podman_tag"}, Group: "podman",
	Summary:     "Give a Podman image more names",
	Description: []string{"Makes each of `target_names` stand for the image. A name without a registry gets `localhost/`."},
	Options: option.Table{
		{Name: "image", Required: true, Doc: "The image's name or ID."},
		{Name: "target_names", Type: option.List, Elements: option.Str, Required: true, Doc: "The new names."},
		common.ExecutableOption,
	},
	Examples: "- name: Mark the release as stable\n  gopack.core.podman_tag:\n    image: localhost/web:1.4\n    target_names: [\"localhost/web:stable\"]\n",
	Returns:  outputReturns,
	Logic:    module.Converges(runTag),
}

type tagOptions struct {
	Image, Executable string
	TargetNames       []string
}

func runTag(call *module.Call, o *tagOptions) error {
	client := podman.New(call.Host, o.Executable)
	_, err := call.Converge(converge.Resource{Kind: "image", Name: o.Image, Plan: func() (*converge.Change, error) {
		image, err := podman.Inspect[podman.Image](client, "image", o.Image)
		switch {
		case err != nil:
			return nil, err
		case image == nil && !call.AsPeer && !call.Check:
			return nil, fmt.Errorf("cannot tag %s: there is no such image", o.Image)
		case image == nil:
			call.Warn("There is no image %s, so nothing was tagged.", o.Image)
			return nil, nil
		}
		var missing []string
		for _, name := range o.TargetNames {
			if _, err := reference.Parse(name); err != nil {
				return nil, fmt.Errorf("%q is not an image's name: %w", name, err)
			}
			if !slices.Contains(image.RepoTags, storedName(name)) {
				missing = append(missing, name)
			}
		}
		if len(missing) == 0 {
			return nil, nil
		}
		change := &converge.Change{Steps: []converge.Step{common.Step(client, "", append([]string{"image", "tag", "--", image.ID}, missing...)...)}}
		change.Differences.Add("new names", nil, missing)
		return change, nil
	}})
	call.Result["stdout"], call.Result["stderr"] = client.LastOutput.Stdout, client.LastOutput.Stderr
	return err
}

// storedName returns a new name as Podman stores it.
func storedName(name string) string {
	if podman.RegistryOf(name) == "" {
		name = "localhost/" + name
	}
	if full, err := reference.ParseDockerRef(name); err == nil {
		return full.String()
	}
	return name
}
