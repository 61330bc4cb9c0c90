package docker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/distribution/reference"
	"github.com/moby/moby/client"
)

// Image is the part of `docker image inspect` that code reads by name. Its Name is always empty.
type Image struct {
	Object
	Platform
	// Descriptor is set only by a daemon with the containerd image store.
	Descriptor *struct{}
}

// Image describes an image. The ID is empty if the daemon has no such image.
// In the containerd image store an image may have several platforms. If it has the wanted one, that one is described.
func (c *Client) Image(name string, wanted Platform) (Image, error) {
	whole, err := c.inspectImage(name)
	if err != nil || whole.Descriptor == nil || whole.Matches(wanted) || !c.Supports("1.49") {
		return whole, err
	}
	part, err := c.inspectImage(name, client.ImageInspectWithPlatform(wanted.oci()))
	// A platform that the index lists, but that was never pulled, has no architecture.
	if err != nil || part.Architecture == "" {
		return whole, err
	}
	// A container names its image by the ID of the whole.
	part.ID = whole.ID
	return part, nil
}

func (c *Client) inspectImage(name string, options ...client.ImageInspectOption) (image Image, err error) {
	err = c.withTimeout(0, func(ctx context.Context) error {
		var raw bytes.Buffer
		if _, err := c.API.ImageInspect(ctx, name, append(options, client.ImageInspectWithRawResponse(&raw))...); err != nil {
			return ignoreNotFound(err)
		}
		image.JSON = raw.Bytes()
		return json.Unmarshal(image.JSON, &image)
	})
	if err != nil {
		return image, fmt.Errorf("cannot inspect the image %s: %w", name, err)
	}
	return image, nil
}

// FullImageName adds the registry and the tag that a name leaves to Docker's defaults.
func FullImageName(name string) string {
	if named, err := reference.ParseDockerRef(name); err == nil && !IsImageID(name) {
		return named.String()
	}
	return name
}

// IsImageID tells a full ID from a name.
func IsImageID(name string) bool {
	digits := strings.TrimPrefix(name, "sha256:")
	return len(digits) == 64 && strings.Trim(digits, "0123456789abcdef") == ""
}

// Pull fetches an image with the user's credentials. It may take any time, as long as the daemon reports progress.
func (c *Client) Pull(name string, platform Platform) error {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return err
	}
	var options client.ImagePullOptions
	if options.RegistryAuth, err = c.registryAuth(reference.Domain(named)); err != nil {
		return err
	}
	if platform != (Platform{}) {
		options.Platforms = append(options.Platforms, *platform.oci())
	}
	// The daemon reports nothing while it unpacks a large layer, so the usual timeout is too short.
	limit := 5 * c.settings.Timeout
	ctx, cancel := context.WithCancelCause(c.host.Context)
	defer cancel(nil)
	watchdog := time.AfterFunc(limit, func() { cancel(fmt.Errorf("the daemon reported nothing for %s", limit)) })
	defer watchdog.Stop()
	activity := c.host.Begin("pulling %s", name)
	defer activity.End()
	progress, err := c.API.ImagePull(ctx, named.String(), options)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	for message, err := range progress.JSONMessages(ctx) {
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if message.Error != nil {
			return errors.New(message.Error.Message)
		}
		watchdog.Reset(limit)
		if message.Progress != nil && message.Progress.Total > 0 {
			activity.Report(fmt.Sprintf("%s %s, %d%%", message.Status, message.ID, 100*message.Progress.Current/message.Progress.Total))
		}
	}
	return nil
}
