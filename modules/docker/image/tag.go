package image

import (
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/docker/common"
)

// Tag is docker_image_tag.
var Tag = &module.Module{
	Name: "docker_image_tag", Peers: []string{"community.docker.docker_image_tag"}, Group: "docker",
	Summary:     "Give a Docker image more names",
	Description: []string{"Makes each name of `repository` stand for the image."},
	Options: common.WithAPIOptions(option.Table{
		{Name: "name", Required: true, Doc: "The image's name or ID."},
		{Name: "tag", Default: "latest", Doc: "The tag of `name` and of each `repository` that has none."},
		{Name: "repository", Type: option.List, Elements: option.Str, Required: true, Doc: "The new names."},
		{Name: "existing_images", Default: "overwrite", Choices: []string{"keep", "overwrite"}, Doc: "What to do with a new name that stands for another image."},
	}),
	Examples: "- name: Mark the release as stable\n  gopack.core.docker_image_tag:\n    name: web:1.4\n    repository: [\"web:stable\"]\n",
	Returns:  []module.Return{imageReturn, actionReturn, {Name: "tagged_images", Type: option.List, Doc: "The names that were set."}},
	Logic:    module.Converges(runTag),
}

type tagOptions struct {
	common.APIOptions
	Name, Tag, ExistingImages string
	Repository                []string
}

// parseTarget reads a name that an image is to get.
func parseTarget(option, text, tag string) (name, error) {
	target, err := parseName(text, tag)
	switch {
	case err != nil:
		return target, err
	case target.isID():
		return target, fmt.Errorf("%s must not be an image ID; got: %s", option, text)
	case target.hasDigest():
		return target, fmt.Errorf("%s must not have a digest; got: %s", option, text)
	}
	return target, nil
}

func runTag(call *module.Call, o *tagOptions) error {
	source, err := parseName(o.Name, o.Tag)
	targets := make([]name, len(o.Repository))
	for i := 0; err == nil && i < len(targets); i++ {
		targets[i], err = parseTarget(fmt.Sprintf("repository[%d]", i+1), o.Repository[i], o.Tag)
	}
	if err != nil {
		return err
	}
	daemon, err := o.Connect(call)
	if err != nil {
		return err
	}
	outcome, err := call.Converge(converge.Resource{Kind: "image", Name: source.String(), Plan: func() (*converge.Change, error) {
		image, err := inspect(daemon, source)
		if err != nil {
			return nil, err
		} else if image.ID == "" {
			return nil, fmt.Errorf("Cannot find image %s", source) //nolint:staticcheck // Plays match the peer's words.
		}
		change, tagged, sides := &converge.Change{}, []string{}, [2][]any{}
		for _, target := range targets {
			old, err := inspect(daemon, target)
			if err != nil {
				return nil, err
			}
			ids := [2]string{old.ID, old.ID}
			if old.ID == "" || (old.ID != image.ID && o.ExistingImages == "overwrite") {
				ids[1], tagged = image.ID, append(tagged, target.String())
				change.Add(fmt.Sprintf("Tagged image %s as %s", image.ID, target), func() error { return daemon.Tag(image.ID, target.repository, target.tag) })
			}
			for i, id := range ids {
				side := idOrAbsence(id)
				side["name"], side["tag"] = target.repository, target.tag
				sides[i] = append(sides[i], side)
			}
		}
		call.Result["image"], call.Result["tagged_images"] = shown(image), tagged
		call.Result["diff"] = converge.Diff{Before: map[string]any{"images": sides[0]}, After: map[string]any{"images": sides[1]}}
		return change, nil
	}})
	call.Result["actions"] = outcome.Actions
	return err
}
