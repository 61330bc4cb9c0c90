package docker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/tidwall/gjson"

	"gopack/internal/replace"
)

// defaultGrace is how long Docker gives a container to stop.
const defaultGrace = 10

// engine is Docker as the safe replacement sees it. It stops and removes as docker_container's options say.
type engine struct {
	*daemon
	// created is the ID of the container that this task made.
	created string
	// exit reports the end of the container that this task started, where inspect may come too late.
	exit *client.ContainerWaitResult
}

func describe(found gjson.Result) *replace.Container {
	if !found.Exists() {
		return nil
	}
	state := found.Get("State")
	c := &replace.Container{
		ID: idOf(found), Name: nameOf(found),
		Running: state.Get("Running").Bool(), Paused: state.Get("Paused").Bool(),
		Exited: state.Get("Status").Str == "exited", ExitCode: int(state.Get("ExitCode").Int()),
		Restarts: int(found.Get("RestartCount").Int()), Health: state.Get("Health.Status").Str,
		Ephemeral: found.Get("HostConfig.AutoRemove").Bool(),
	}
	if c.Ephemeral {
		c.Recipe = []string{asJSON(recipeOf(found)).Raw, found.Get("Image").Str}
	}
	return c
}

func (e *engine) Inspect(nameOrID string) (*replace.Container, error) {
	found, err := e.inspectContainer(nameOrID)
	return describe(found), err
}

func (e *engine) Rename(c *replace.Container, name string) error {
	_, err := ask(e.daemon, e.api.ContainerRename, c.ID, client.ContainerRenameOptions{NewName: name})
	return err
}

func (e *engine) Start(c *replace.Container) error {
	if c.Ephemeral && e.exit == nil {
		e.listenForExit(c)
	}
	if _, err := ask(e.daemon, e.api.ContainerStart, c.ID, client.ContainerStartOptions{}); err != nil || !c.Paused {
		return err
	}
	return e.setPaused(c, true)
}

func (e *engine) setPaused(c *replace.Container, paused bool) (err error) {
	if paused {
		_, err = ask(e.daemon, e.api.ContainerPause, c.ID, client.ContainerPauseOptions{})
	} else {
		_, err = ask(e.daemon, e.api.ContainerUnpause, c.ID, client.ContainerUnpauseOptions{})
	}
	return err
}

// grace returns the seconds that a container is given to stop: the task's, or else its own.
func (e *engine) grace(c *replace.Container) int {
	if e.call.Args.Has("stop_timeout") {
		return int(e.call.Args.Int("stop_timeout"))
	}
	// If this fails, so will the stop.
	found, _ := e.inspectContainer(c.ID)
	if own := found.Get("Config.StopTimeout"); own.Type == gjson.Number {
		return int(own.Int())
	}
	return defaultGrace
}

// graceful bounds a request that includes the wait for a container to stop. A negative grace is endless.
func (e *engine) graceful(grace int, request func(context.Context) error) error {
	if grace < 0 {
		return request(e.call.Context)
	}
	return e.within(time.Duration(grace)*time.Second, request)
}

func (e *engine) Stop(c *replace.Container) error {
	grace := e.grace(c)
	if e.call.Args.Bool("force_kill") {
		_, err := ask(e.daemon, e.api.ContainerKill, c.ID, client.ContainerKillOptions{Signal: e.call.Args.String("kill_signal")})
		if err != nil && !errdefs.IsConflict(err) && !errdefs.IsNotFound(err) {
			return err
		}
		// One that outlives the signal is then stopped in the usual way.
		if _, err := e.await(c, seconds(float64(grace)), func(now *replace.Container) bool { return now == nil || !now.Running }); err != nil {
			return err
		}
	}
	err := e.graceful(grace, func(ctx context.Context) error {
		_, err := e.api.ContainerStop(ctx, c.ID, client.ContainerStopOptions{Timeout: &grace})
		return err
	})
	if err != nil && !errdefs.IsNotFound(err) {
		return err
	}
	if c.Ephemeral {
		return e.awaitRemoval(c)
	}
	return nil
}

func (e *engine) restart(c *replace.Container) error {
	grace := e.grace(c)
	return e.graceful(grace, func(ctx context.Context) error {
		_, err := e.api.ContainerRestart(ctx, c.ID, client.ContainerRestartOptions{Timeout: &grace})
		return err
	})
}

func (e *engine) Remove(c *replace.Container) error {
	// A new container that has failed leaves no anonymous volumes behind.
	volumes := c.ID == e.created || !e.call.Args.Bool("keep_volumes")
	_, err := ask(e.daemon, e.api.ContainerRemove, c.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: volumes})
	switch {
	case errdefs.IsNotFound(err):
		return nil
	case errdefs.IsConflict(err) && strings.Contains(err.Error(), "already in progress"):
		return e.awaitRemoval(c)
	}
	return err
}

func (e *engine) await(c *replace.Container, patience time.Duration, done func(*replace.Container) bool) (bool, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		now, err := e.Inspect(c.ID)
		if err != nil {
			return false, err
		}
		if done(now) || time.Now().After(deadline) {
			return done(now), nil
		}
	}
}

func (e *engine) awaitRemoval(c *replace.Container) error {
	patience := cmp.Or(seconds(e.call.Args.Float("removal_wait_timeout")), e.settings.Timeout)
	gone, err := e.await(c, patience, func(now *replace.Container) bool { return now == nil })
	if err == nil && !gone {
		err = fmt.Errorf("%s is still being removed after %s (removal_wait_timeout)", c.Name, patience)
	}
	return err
}

func (e *engine) Revive(c *replace.Container) error {
	var r recipe
	decoder := json.NewDecoder(strings.NewReader(c.Recipe[0]))
	decoder.UseNumber()
	if err := decoder.Decode(&r); err != nil {
		return err
	}
	if err := e.pinImage(r, c.Recipe[1]); err != nil {
		return err
	}
	id, err := e.create(c.Name, r)
	if err != nil {
		return err
	}
	return e.Start(&replace.Container{ID: id, Paused: c.Paused})
}

func (e *engine) Output(c *replace.Container) string {
	var output strings.Builder
	// What cannot be read is left out: this only adds to an error.
	found, _ := e.inspectContainer(c.ID)
	_ = e.within(0, func(ctx context.Context) error {
		logs, err := e.api.ContainerLogs(ctx, c.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: "20"})
		if err != nil {
			return err
		}
		return errors.Join(copyOutput(&output, logs, found.Get("Config.Tty").Bool()), logs.Close())
	})
	if checks := found.Get("State.Health.Log").Array(); len(checks) > 0 {
		last := checks[len(checks)-1]
		fmt.Fprintf(&output, "The last health check ended with status %d: %s", last.Get("ExitCode").Int(), last.Get("Output").Str)
	}
	return output.String()
}

func (e *engine) listenForExit(c *replace.Container) {
	condition := container.WaitConditionNextExit
	if c.Ephemeral {
		condition = container.WaitConditionRemoved
	}
	e.exit = new(e.api.ContainerWait(e.call.Context, c.ID, client.ContainerWaitOptions{Condition: condition}))
}

// awaitExit returns the status that listenForExit hears of. A nil timeout never comes.
func (e *engine) awaitExit(timeout <-chan time.Time) (int, error) {
	select {
	case ended := <-e.exit.Result:
		return int(ended.StatusCode), nil
	case err := <-e.exit.Error:
		return 0, err
	case <-timeout:
		return 0, context.DeadlineExceeded
	}
}

// LastExit tells how a container ended that has removed itself.
func (e *engine) LastExit(*replace.Container) (code int, known bool) {
	if e.exit == nil {
		return 0, false
	}
	code, err := e.awaitExit(time.After(e.settings.Timeout))
	return code, err == nil
}
