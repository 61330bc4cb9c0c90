package docker

import (
	"fmt"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
)

// wantedImage inspects the task's image. The ID is empty if the task has no image, or if that has yet to be pulled.
func (t *containerTask) wantedImage() (docker.Image, error) {
	if t.image == "" {
		return docker.Image{}, nil
	}
	platform := docker.ParsePlatform(t.Platform)
	image, err := t.daemon.Image(t.image, platform)
	switch {
	case err != nil || image.ID != "" && image.Matches(platform):
		return image, err
	case docker.IsImageID(t.image):
		return image, fmt.Errorf("there is no image with the ID %s", t.image)
	case t.pullPolicy == "never":
		return image, fmt.Errorf("the image %s is not on this host, and pull is never", strings.TrimSpace(t.image+" "+t.Platform))
	}
	return docker.Image{}, nil
}

// planPull pulls the image, and plans the container with the image that has come. Check mode plans with the present one.
func (t *containerTask) planPull(present docker.Image) *converge.Change {
	image := present
	pull := step("pull the image "+t.image, func() (err error) {
		if err = t.daemon.Pull(t.image, docker.ParsePlatform(t.Platform)); err == nil {
			image, err = t.wantedImage()
		}
		switch {
		case err == nil && image.ID == "":
			return fmt.Errorf("it was pulled, but is not built for %s", t.Platform)
		case err == nil && image.ID == present.ID:
			return converge.ErrUnchanged
		}
		return err
	})
	if present.ID != "" && t.PullCheckModeBehavior != "always" {
		pull.Effect = converge.MayChange
	}
	return &converge.Change{Steps: []converge.Step{pull}, Then: func() (*converge.Change, error) { return t.planContainer(image) }}
}

func (t *containerTask) compareImage(image docker.Image) (differences converge.Differences) {
	switch name := t.found.Config.Image; {
	case t.image == "" || t.comparisons["image"] == ignoring:
	case t.found.Image != image.ID:
		differences.Add("image", name+" "+t.found.Image, strings.TrimSpace(t.image+" "+image.ID))
	case t.ImageNameMismatch == "recreate" && docker.FullImageName(name) != docker.FullImageName(t.image):
		differences.Add("image", name, t.image)
	}
	// In the containerd image store, all platforms of an image have the same ID.
	if have := t.found.ImageManifestDescriptor.Platform; t.comparisons["platform"] != ignoring && !have.Matches(docker.ParsePlatform(t.Platform)) {
		differences.Add("platform", have.String(), t.Platform)
	}
	return differences
}
