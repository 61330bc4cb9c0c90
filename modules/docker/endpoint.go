package docker

import (
	"gopack/internal/converge"
	"gopack/internal/engine/docker"
)

// connection is a container's place on one network. The journal stores it.
type connection struct {
	ContainerID, Network string
	// Endpoint is nil if the container is not on the network.
	Endpoint *docker.Endpoint
}

func connectionOf(c *docker.Container, network string) connection {
	if endpoint, connected := c.Endpoints()[network]; connected {
		return connection{c.ID, network, &endpoint}
	}
	return connection{c.ID, network, nil}
}

// changeTo connects, reconnects or disconnects the container. A nil endpoint disconnects it.
func (c connection) changeTo(daemon *docker.Client, endpoint *docker.Endpoint) (err error) {
	if c.Endpoint != nil {
		err = daemon.Disconnect(c.Network, c.ContainerID)
	}
	if err == nil && endpoint != nil {
		err = daemon.Connect(c.Network, c.ContainerID, *endpoint)
	}
	return err
}

// step is changeTo as a step that can be undone. The resource must list connectionUndoer.
func (c connection) step(daemon *docker.Client, action string, endpoint *docker.Endpoint) converge.Step {
	change := step(action, func() error { return c.changeTo(daemon, endpoint) })
	change.Undo = connectionUndoer(daemon).Saving(c)
	return change
}

func connectionUndoer(daemon *docker.Client) converge.Undoer[connection] {
	return converge.Undoer[connection]{Kind: "docker-connection", Undo: func(old connection) (string, error) {
		found, err := daemon.Container(old.ContainerID)
		if found == nil {
			return "", err
		}
		if now := connectionOf(found, old.Network); asJSON(now).Raw != asJSON(old).Raw {
			// Settings that the daemon no longer accepts must not block every later task.
			return "", converge.LeftChanged(now.changeTo(daemon, old.Endpoint))
		}
		return "", nil
	}}
}
