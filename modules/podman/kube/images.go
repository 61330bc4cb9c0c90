package kube

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/internal/host/fileattr"
)

// containers returns the containers of all workloads.
func (m Manifest) containers() (all []containerSpec) {
	for _, workload := range m.where((*object).isWorkload) {
		all = slices.Concat(all, workload.pod().InitContainers, workload.pod().Containers)
	}
	return all
}

func (m Manifest) images() (images []string) {
	for _, container := range m.containers() {
		if container.Image != "" && !slices.Contains(images, container.Image) {
			images = append(images, container.Image)
		}
	}
	return images
}

// containerfile returns the file that Podman would build an image from, or "".
func (t *task) containerfile(image string) string {
	name, _, _ := strings.Cut(path.Base(image), ":")
	for _, file := range []string{"Containerfile", "Dockerfile"} {
		if found := filepath.Join(t.host.Abs(t.ContextDir), name, file); fileattr.Exists(found) && (t.Build == nil || *t.Build) {
			return found
		}
	}
	return ""
}

func (t *task) imageID(name string) (string, error) {
	image, err := podman.Inspect[podman.Image](t.client, "image", name)
	if image == nil {
		return "", err
	}
	return image.ID, nil
}

// planBuilds builds before any pod is touched. Podman's own build would come after the old pod is gone, and uses no cache.
func (t *task) planBuilds() (steps []converge.Step, err error) {
	t.built = nil
	for _, image := range t.manifest.images() {
		file := t.containerfile(image)
		if file == "" {
			continue
		}
		t.built = append(t.built, image)
		before, err := t.imageID(image)
		if err != nil {
			return nil, err
		} else if before != "" && t.Build == nil {
			continue
		}
		args := slices.Concat([]string{"build"}, t.registryFlags(), []string{"--tag", image, "--file", file, filepath.Dir(file)})
		step := converge.Step{Commands: []string{t.client.Line(args...)}, Do: func() error {
			if err := t.transfer(args, ""); err != nil {
				return fmt.Errorf("cannot build %s from %s: %w", image, file, err)
			}
			after, err := t.imageID(image)
			if err == nil && after == before {
				return converge.ErrUnchanged
			}
			return err
		}}
		if before != "" {
			step.Effect = converge.MayChange
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// wantsNewest reports whether Podman would ask the registry for an image that the host has.
func (c containerSpec) wantsNewest() bool {
	name := path.Base(c.Image)
	isLatest := strings.HasSuffix(name, ":latest") || !strings.Contains(name, ":")
	policy := strings.ToLower(c.ImagePullPolicy)
	return !strings.HasPrefix(c.Image, "localhost/") && (policy == "always" || policy == "newer" || (policy == "" && isLatest))
}

// pullSteps get the images while the old pods still run.
func (t *task) pullSteps(workloads Manifest) (steps []converge.Step) {
	for _, container := range workloads.containers() {
		if container.Image == "" || strings.EqualFold(container.ImagePullPolicy, "never") || slices.Contains(t.built, container.Image) {
			continue
		}
		steps = append(steps, converge.Step{Effect: converge.Passive, Do: func() error {
			id, err := t.imageID(container.Image)
			if err == nil && (id == "" || container.wantsNewest()) {
				err = t.transfer(slices.Concat([]string{"image", "pull"}, t.registryFlags(), []string{"--", container.Image}), "")
			}
			if err != nil && (id == "" || strings.EqualFold(container.ImagePullPolicy, "always")) {
				return fmt.Errorf("cannot get the image %s of %s, so no pod was changed: %w", container.Image, t.source(), err)
			}
			return nil
		}})
	}
	return steps
}

// login returns an auth file that gives the task's login to the registries of its images.
func (t *task) login() ([]byte, error) {
	images := t.manifest.images()
	for _, image := range t.built {
		content, _ := os.ReadFile(t.containerfile(image))
		images = append(images, podman.BaseImages(string(content))...)
	}
	registries, err := t.client.RegistriesOf(images)
	return podman.AuthFileContent(t.Username, t.Password, registries...), err
}

// transfer runs a command that may talk to a registry, and keeps what it prints for the result.
func (t *task) transfer(args []string, stdin string) error {
	command := host.Command{Argv: args, Stdin: strings.NewReader(stdin), Changes: true, Timeout: host.NoTimeout}
	if slices.Contains(args, inheritedAuthFile) {
		content, err := t.login()
		if err != nil {
			return err
		}
		file, err := podman.NamelessFile(t.host, content)
		if err != nil {
			return fmt.Errorf("cannot hand the login to Podman: %w", err)
		}
		defer file.Close()
		command.Files = []*os.File{file}
	}
	output, err := t.client.Run(command)
	t.output.Stdout, t.output.Stderr = t.output.Stdout+output.Stdout, t.output.Stderr+output.Stderr
	return err
}

func shortID(id string) string { return cmp.Or(id[:min(len(id), podman.ShortIDLength)], "none") }
