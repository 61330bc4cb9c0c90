package container

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
)

// pullOptions are the options that `podman pull` takes too.
var pullOptions = []string{"arch", "authfile", "decryption_key", "os", "platform", "retry", "retry_delay", "tls_verify", "variant"}

// localImage returns the name of the task's image in the local store, or "" if it is not looked up there.
func (t *task) localImage() string {
	if t.wanted == nil || t.wanted.On("rootfs") {
		return ""
	}
	return localImageName(t.Image)
}

// localImageName adds the default tag, which also keeps Podman from taking the name for a container's.
func localImageName(image string) string {
	transport, _, _ := strings.Cut(image, ":")
	if slices.Contains([]string{"dir", "oci", "oci-archive", "docker-archive", "docker-daemon", "containers-storage"}, transport) && strings.Contains(image, "/") {
		return ""
	}
	image = strings.TrimPrefix(image, "docker://")
	isID := len(image) >= podman.ShortIDLength && strings.Trim(image, "0123456789abcdef") == ""
	if isID || strings.ContainsAny(image[strings.LastIndexByte(image, '/')+1:], ":@") {
		return image
	}
	return image + ":latest"
}

// inspectImage returns an image with no ID for one that does not exist.
func inspectImage(client *podman.Client, name string) (podman.Image, error) {
	image, err := podman.Inspect[podman.Image](client, "image", name)
	if image == nil {
		return podman.Image{}, err
	}
	return *image, nil
}

func shortID(id string) string {
	id = strings.TrimPrefix(id, "sha256:")
	return id[:min(len(id), podman.ShortIDLength)]
}

// followsTag reports that every run asks the registry for a newer image. Images under localhost/ have no registry.
func (t *task) followsTag() bool {
	return t.localImage() != "" && !strings.HasPrefix(t.Image, "localhost/") && t.State != "stopped" && t.ImageStrict && t.alwaysPulls()
}

func (t *task) alwaysPulls() bool {
	return t.wanted.Last("pull") == "always" || t.wanted.Last("pull") == "newer"
}

// needsPull is false for a missing image if the container is as wanted.
func (t *task) needsPull(d *decision) bool {
	if d.image.ID != "" {
		return t.followsTag()
	}
	return (d.action == create || d.action == replace) && t.localImage() != "" && t.wanted.Last("pull") != "never"
}

func (t *task) pullArgs() []string {
	flags := flagTable.Words(t.args, pullOptions...)
	// These may also come from cmd_args.
	for _, name := range []string{"arch", "authfile", "cert-dir", "os", "platform", "tls-verify", "variant"} {
		if text := t.wanted.Last(name); text != "" && !slices.ContainsFunc(flags, func(word string) bool { return strings.HasPrefix(word, "--"+name) }) {
			flags = append(flags, "--"+name+"="+text)
		}
	}
	return slices.Concat([]string{"image", "pull", "--quiet"}, flags, []string{t.Image})
}

// pullStep pulls the task's image, and updates image with it. It is a change only if it brings another image.
func (t *task) pullStep(image *podman.Image) converge.Step {
	before, args := image.ID, t.pullArgs()
	step := converge.Step{Action: "pulled image " + t.Image, Commands: []string{t.client.Line(args...)}}
	if before != "" {
		step.Effect = converge.MayChange
	}
	step.Do = func() error {
		defer t.call.Host.Begin("pulling %s", t.Image).End()
		err := t.client.Change(args...)
		if err != nil && before != "" && t.wanted.Last("pull") == "newer" {
			t.call.Warn("Cannot look for a newer %s, so the present one is used: %v", t.Image, err)
			return converge.ErrUnchanged
		}
		if err != nil {
			return fmt.Errorf("cannot pull the image %s: %w", t.Image, err)
		}
		if *image, err = inspectImage(t.client, t.localImage()); err == nil && image.ID == before {
			return converge.ErrUnchanged
		}
		return err
	}
	return step
}
