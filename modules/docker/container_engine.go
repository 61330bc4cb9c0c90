package docker

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/docker"
	"gopack/internal/host"
	"gopack/internal/rollout/container"
)

// defaultStopTimeout is the seconds that Docker gives a container to stop.
const defaultStopTimeout = 10

// containerEngine is the container.Engine for Docker. It stops and removes containers as the task's options say.
type containerEngine struct {
	host    *host.Host
	daemon  *docker.Client
	options *containerOptions
	// createdID is the container that this task made.
	createdID string
	// waitForExit is set once this task has started a container that runs attached, or that removes itself.
	waitForExit docker.ExitWaiter
}

// describe returns what a replacement needs to know of a container, which may be nil.
func describe(found *docker.Container) *container.Container {
	if found == nil {
		return nil
	}
	c := &container.Container{
		ID: found.ID, Name: found.Name, Running: found.State.Running, Paused: found.State.Paused,
		Exited: found.State.Status == "exited", ExitCode: found.State.ExitCode,
		Restarts: found.RestartCount, Health: found.State.Health.Status, Ephemeral: found.HostConfig.AutoRemove,
		StartedAt: found.State.StartedAt, AlwaysRestarts: found.HostConfig.RestartPolicy.Name == "always",
	}
	if c.Ephemeral {
		c.Recipe = []string{asJSON(found.Spec()).Raw, found.Image}
	}
	return c
}

func (e *containerEngine) Inspect(nameOrID string) (*container.Container, error) {
	found, err := e.daemon.Container(nameOrID)
	return describe(found), err
}

func (e *containerEngine) Rename(c *container.Container, name string) error {
	return e.daemon.Rename(c.ID, name)
}

func (e *containerEngine) Start(c *container.Container) error {
	if c.Ephemeral && e.waitForExit == nil {
		e.waitForExit = e.daemon.WatchExit(c.ID, true)
	}
	if err := e.daemon.Start(c.ID); err != nil || !c.Paused {
		return err
	}
	return e.daemon.SetPaused(c.ID, true)
}

// stopTimeout returns the seconds that a container is given to stop: the task's, or else its own.
func (e *containerEngine) stopTimeout(c *container.Container) int {
	if e.options.StopTimeout != nil {
		return *e.options.StopTimeout
	}
	// If this fails, so will the stop.
	if found, _ := e.daemon.Container(c.ID); found != nil && found.Config.StopTimeout != nil {
		return *found.Config.StopTimeout
	}
	return defaultStopTimeout
}

func (e *containerEngine) Stop(c *container.Container) error {
	seconds := e.stopTimeout(c)
	if e.options.ForceKill {
		if err := e.daemon.Kill(c.ID, e.options.KillSignal); err != nil {
			return err
		}
		// If it outlives the signal, it is stopped in the usual way below.
		stopped := func(now *docker.Container) bool { return now == nil || !now.State.Running }
		if _, err := e.waitUntil(c.ID, time.Duration(seconds)*time.Second, stopped); err != nil {
			return err
		}
	}
	if err := e.daemon.Stop(c.ID, seconds); err != nil || !c.Ephemeral {
		return err
	}
	return e.waitForRemoval(c)
}

func (e *containerEngine) SetAlwaysRestarts(c *container.Container, always bool) error {
	return e.daemon.Update(c.ID, object{"RestartPolicy": object{"Name": map[bool]string{true: "always", false: "no"}[always]}})
}

func (e *containerEngine) Restart(c *container.Container) error {
	return e.daemon.Restart(c.ID, e.stopTimeout(c))
}

func (e *containerEngine) Remove(c *container.Container) error {
	// A new container that has failed must not leave anonymous volumes.
	inProgress, err := e.daemon.Remove(c.ID, c.ID == e.createdID || !e.options.KeepVolumes)
	if inProgress {
		return e.waitForRemoval(c)
	}
	return err
}

func (e *containerEngine) waitUntil(id string, limit time.Duration, done func(*docker.Container) bool) (bool, error) {
	for began := e.host.Now(); ; e.host.Sleep(50 * time.Millisecond) {
		now, err := e.daemon.Container(id)
		if err != nil || done(now) || e.host.Since(began) > limit {
			return done(now), err
		}
	}
}

func (e *containerEngine) waitForRemoval(c *container.Container) error {
	limit := cmp.Or(e.options.RemovalWaitTimeout, e.options.Timeout)
	gone, err := e.waitUntil(c.ID, limit, func(now *docker.Container) bool { return now == nil })
	if err == nil && !gone {
		err = fmt.Errorf("%s is still being removed after %s (removal_wait_timeout)", c.Name, limit)
	}
	return err
}

func (e *containerEngine) Revive(c *container.Container) error {
	spec, err := docker.ParseSpec(c.Recipe[0])
	if err == nil {
		err = e.daemon.PinImage(spec, c.Recipe[1])
	}
	if err != nil {
		return err
	}
	id, err := e.daemon.Create(c.Name, spec)
	if err != nil {
		return err
	}
	return e.Start(&container.Container{ID: id, Paused: c.Paused})
}

// Output leaves out what cannot be read, because it only adds to another error.
func (e *containerEngine) Output(c *container.Container) string {
	found, _ := e.daemon.Container(c.ID)
	if found == nil {
		return ""
	}
	output, _ := e.daemon.LastLines(found)
	if last := gjson.GetBytes(found.JSON, "State.Health.Log|@reverse|0"); last.Exists() {
		output += fmt.Sprintf("The last health check ended with status %d: %s", last.Get("ExitCode").Int(), last.Get("Output").Str)
	}
	return output
}

// LastExit tells how a container ended that has removed itself.
func (e *containerEngine) LastExit(*container.Container) (code int, known bool) {
	if e.waitForExit == nil {
		return 0, false
	}
	code, err := e.waitForExit(time.After(e.options.Timeout))
	return code, err == nil
}
