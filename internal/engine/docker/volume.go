package docker

import (
	"context"

	"github.com/moby/moby/client"
)

// Volume is the part of `docker volume inspect` that code reads by name.
type Volume struct {
	Object
	VolumeSpec
}

// VolumeSpec is all that it takes to create a volume.
type VolumeSpec struct {
	Driver          string
	Options, Labels map[string]string
}

// Volume returns the volume with this name, or nil.
func (c *Client) Volume(name string) (*Volume, error) {
	answer, err := call(c, c.API.VolumeInspect, name, client.VolumeInspectOptions{})
	return decode[Volume]("volume", name, answer.Raw, err)
}

// CreateVolume makes a volume.
func (c *Client) CreateVolume(name string, spec VolumeSpec) error {
	return c.withTimeout(0, func(ctx context.Context) error {
		_, err := c.API.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name, Driver: spec.Driver, DriverOpts: spec.Options, Labels: spec.Labels})
		return err
	})
}

// RemoveVolume removes a volume with its data.
func (c *Client) RemoveVolume(name string) error {
	_, err := call(c, c.API.VolumeRemove, name, client.VolumeRemoveOptions{})
	return err
}
