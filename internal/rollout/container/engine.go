// Package container swaps a container for a new one in a way that can be undone, on any engine.
//
// The old container is renamed and stays until the new one has passed its trial.
package container

import "time"

// BackupName is the name that a container has while its successor is tried.
func BackupName(name string) string { return name + ".gopack-old" }

// The values of Container.Health. It is empty for a container with no health check.
const (
	Starting  = "starting"
	Healthy   = "healthy"
	Unhealthy = "unhealthy"
)

// Container is what a replacement needs to know of a container. The journal stores it, so its fields keep their names.
type Container struct {
	ID, Name string
	// Running includes paused.
	Running, Paused bool
	// Exited reports that it ran and ended, with ExitCode.
	Exited   bool
	ExitCode int
	// Restarts counts the times that its restart policy has started it again.
	Restarts int
	Health   string
	// Ephemeral reports that stopping removes it. Recipe is what Engine.Revive needs to make it again.
	Ephemeral bool
	Recipe    []string
	// Supervisor names the service that runs it, if one does. Such a service knows the
	// container by name, so it is stopped before the name moves and started after it is back.
	Supervisor string
	// Stopping reports that a stop has begun and not ended. Running is then true as well.
	Stopping  bool      `json:",omitempty"`
	StartedAt time.Time `json:",omitzero"`
	// AlwaysRestarts reports that its engine starts it at boot, even if it was stopped.
	AlwaysRestarts bool `json:",omitempty"`

	// The rest is set only for the old container of a replacement.

	// Guests holds the IDs of the running containers that live in its namespaces. They lose those when it stops.
	Guests []string `json:",omitempty"`
	// Trial is what its successor has to pass.
	Trial Trial `json:",omitzero"`
}

// Engine is the container engine. Its methods act on a container by ID.
type Engine interface {
	// Inspect returns the container with exactly this name or ID, or nil.
	Inspect(nameOrID string) (*Container, error)
	Rename(c *Container, name string) error
	// Start starts the container, and pauses it if c.Paused.
	Start(c *Container) error
	// Stop ends the container gracefully. An ephemeral one is gone when it returns.
	Stop(c *Container) error
	// Restart stops and starts the container, and keeps it even if it is ephemeral.
	Restart(c *Container) error
	// Remove removes the container, running or not. One that is already gone is no error.
	Remove(c *Container) error
	// Revive makes an ephemeral container again under c.Name, from c.Recipe, and starts it.
	Revive(c *Container) error
	// Output returns the end of what the container and its health check wrote, for an error message.
	Output(c *Container) string
}

// ExitRecorder is an Engine that knows how a container ended after it has removed itself.
// Without one, such a container counts as having ended well.
type ExitRecorder interface {
	LastExit(c *Container) (code int, known bool)
}

// HealthProber is an Engine that has to be asked to run a health check.
type HealthProber interface {
	ProbeHealth(c *Container)
}

// RestartSetter is an Engine that can change a container's restart policy. While the new container
// is tried the old one has none, or a restart of the engine would run both.
type RestartSetter interface {
	SetAlwaysRestarts(c *Container, always bool) error
}
