package docker

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"
)

// Container is the part of `docker inspect` that code reads by name.
type Container struct {
	Object
	// Image is the image's ID. Config.Image is the name that it was asked for by.
	Image        string
	RestartCount int
	State        struct {
		Status          string
		Running, Paused bool
		ExitCode        int
		StartedAt       time.Time
		Health          struct{ Status string }
	}
	Config struct {
		Image, Hostname, MacAddress string
		Tty                         bool
		StopTimeout                 *int
	}
	HostConfig struct {
		NetworkMode, PidMode, IpcMode string
		Privileged, AutoRemove        bool
		Memory, MemorySwap            int64
		RestartPolicy                 struct{ Name string }
	}
	NetworkSettings struct {
		// IPAddress is nil from API 1.52 on.
		IPAddress *string
		Networks  map[string]Attachment
	}
	// ImageManifestDescriptor is filled in only by a daemon with the containerd image store.
	ImageManifestDescriptor struct{ Platform Platform }
}

// Container returns the container with this name or ID, or nil.
func (c *Client) Container(name string) (*Container, error) {
	name = strings.TrimPrefix(name, "/")
	answer, err := call(c, c.API.ContainerInspect, name, client.ContainerInspectOptions{})
	found, err := decode[Container]("container", name, answer.Raw, err)
	if found != nil && c.Supports("1.52") && found.HidesMAC(found.MainNetwork()) {
		// Only the older API shows a stopped container's MAC address. If the daemon has dropped that API, it stays unknown.
		if older := c.ContainerWithMAC(found.ID); older != nil {
			return older, nil
		}
	}
	return found, err
}

// ContainerWithMAC inspects with API 1.51 at most, the last that shows Config.MacAddress. It returns nil if that fails.
func (c *Client) ContainerWithMAC(name string) *Container {
	version := ""
	if c.Supports("1.52") {
		version = "1.51"
	}
	answer, err := c.send(http.MethodGet, version, "/containers/"+name+"/json", nil)
	found, _ := decode[Container]("container", name, []byte(answer.Raw), err)
	return found
}

// ContainersUsing names the containers, running or not, that use a "volume" or a "network".
func (c *Client) ContainersUsing(kind, name string) (names []string, err error) {
	err = c.withTimeout(0, func(ctx context.Context) error {
		list, err := c.API.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add(kind, name)})
		for _, item := range list.Items {
			for _, name := range item.Names {
				// A name with more slashes is the alias of a link.
				if strings.Count(name, "/") == 1 {
					names = append(names, name[1:])
				}
			}
		}
		return err
	})
	slices.Sort(names)
	return names, err
}

// Guests returns the running containers that live in a namespace of this one.
func (c *Client) Guests(owner *Container) (guests []*Container, err error) {
	isOwner := func(mode string) bool {
		name, shares := strings.CutPrefix(mode, "container:")
		return shares && (name == owner.Name || isIDOf(name, owner.ID))
	}
	listed, err := c.send(http.MethodGet, "", "/containers/json", nil)
	for _, item := range listed.Array() {
		// The list does not show all the modes.
		guest, err := c.Container(item.Get("Id").Str)
		if err != nil {
			return nil, err
		}
		if guest != nil && slices.ContainsFunc([]string{guest.HostConfig.NetworkMode, guest.HostConfig.PidMode, guest.HostConfig.IpcMode}, isOwner) {
			guests = append(guests, guest)
		}
	}
	return guests, err
}

// Rename gives a container another name.
func (c *Client) Rename(id, name string) error {
	_, err := call(c, c.API.ContainerRename, id, client.ContainerRenameOptions{NewName: name})
	return err
}

// Update changes keys of a container's HostConfig in place.
func (c *Client) Update(id string, hostConfig map[string]any) error {
	_, err := c.post("/containers/"+id+"/update", hostConfig)
	return err
}

// Start starts a container.
func (c *Client) Start(id string) error {
	_, err := call(c, c.API.ContainerStart, id, client.ContainerStartOptions{})
	return err
}

// SetPaused pauses or resumes a container.
func (c *Client) SetPaused(id string, paused bool) (err error) {
	if paused {
		_, err = call(c, c.API.ContainerPause, id, client.ContainerPauseOptions{})
	} else {
		_, err = call(c, c.API.ContainerUnpause, id, client.ContainerUnpauseOptions{})
	}
	return err
}

// Kill sends a signal. A container that has already ended is no error.
func (c *Client) Kill(id, signal string) error {
	if _, err := call(c, c.API.ContainerKill, id, client.ContainerKillOptions{Signal: signal}); !errdefs.IsConflict(err) {
		return ignoreNotFound(err)
	}
	return nil
}

// Stop gives a container some seconds to end, and then kills it. A negative number is no limit.
func (c *Client) Stop(id string, seconds int) error {
	return c.withTimeout(time.Duration(seconds)*time.Second, func(ctx context.Context) error {
		_, err := c.API.ContainerStop(ctx, id, client.ContainerStopOptions{Timeout: &seconds})
		return ignoreNotFound(err)
	})
}

// Restart is Stop and then Start.
func (c *Client) Restart(id string, seconds int) error {
	return c.withTimeout(time.Duration(seconds)*time.Second, func(ctx context.Context) error {
		_, err := c.API.ContainerRestart(ctx, id, client.ContainerRestartOptions{Timeout: &seconds})
		return err
	})
}

// Remove removes a container, running or not. inProgress reports that the daemon was already removing it, and still is.
func (c *Client) Remove(id string, anonymousVolumes bool) (inProgress bool, err error) {
	_, err = call(c, c.API.ContainerRemove, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: anonymousVolumes})
	if errdefs.IsConflict(err) && strings.Contains(err.Error(), "already in progress") {
		return true, nil
	}
	return false, ignoreNotFound(err)
}

func ignoreNotFound(err error) error {
	if errdefs.IsNotFound(err) {
		return nil
	}
	return err
}
