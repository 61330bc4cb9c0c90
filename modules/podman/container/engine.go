package container

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gopack/internal/engine/podman"
	"gopack/internal/host"
	rollout "gopack/internal/rollout/container"
	"gopack/modules/podman/grammar"
)

// healthOf is empty for a container with no health check.
func healthOf(c *podman.Container) string {
	if test := c.Config.Healthcheck.Test; len(test) == 0 || test[0] == "" || strings.EqualFold(test[0], "none") {
		return ""
	}
	if status := c.State.Health.Status; status == rollout.Healthy || status == rollout.Unhealthy {
		return status
	}
	return rollout.Starting
}

func describe(c *podman.Container) *rollout.Container {
	if c == nil {
		return nil
	}
	described := &rollout.Container{
		ID: c.ID, Name: c.Name, Running: c.IsUp(), Paused: c.State.Paused,
		Exited: c.State.Status == "exited" || c.State.Status == "stopped", ExitCode: c.State.ExitCode,
		Restarts: c.RestartCount, Health: healthOf(c), Ephemeral: c.HostConfig.AutoRemove,
		Stopping: c.State.Status == "stopping", StartedAt: c.State.StartedAt,
	}
	if described.Ephemeral {
		described.Recipe = recipeOf(c)
	}
	return described
}

// commandOf parses the command that made a container.
func commandOf(c *podman.Container) (*grammar.Command, error) {
	return grammar.ParseStored(c.Config.CreateCommand, false)
}

// recipeOf returns the ID of a container's image followed by the arguments that make the container again, or nil.
func recipeOf(c *podman.Container) []string {
	stored, err := commandOf(c)
	if err != nil {
		return nil
	}
	argv := c.Config.CreateCommand
	imageAt := len(argv) - len(stored.Args) - 1
	flags := argv[stored.Subcommand+1 : imageAt]
	if len(flags) > 0 && flags[len(flags)-1] == "--" {
		flags = flags[:len(flags)-1]
	}
	return slices.Concat([]string{c.Image, "run"}, flags, []string{"--name", c.Name, "--detach"}, argv[imageAt:])
}

// engine is Podman as a rollout.Engine.
type engine struct {
	*task
	// replaced is the old container, once its replacement has worked.
	replaced  *rollout.Container
	nextProbe time.Time
}

func (e *engine) Inspect(nameOrID string) (*rollout.Container, error) {
	container, err := e.client.Container(nameOrID)
	return describe(container), err
}

func (e *engine) Rename(c *rollout.Container, name string) error {
	return e.change("rename", c.ID, name)
}

func (e *engine) Start(c *rollout.Container) error {
	if c.Supervisor != "" {
		return e.services.Restart(c.Supervisor)
	}
	if err := e.change("start", c.ID); err != nil || !c.Paused {
		return err
	}
	return e.change("pause", c.ID)
}

func (e *engine) Stop(c *rollout.Container) error { return e.stop(c, c.ID) }

func (e *engine) Restart(c *rollout.Container) error { return e.change("restart", c.ID) }

func (e *engine) Remove(c *rollout.Container) error {
	if e.replaced != nil && c.ID == e.replaced.ID {
		return e.removeIfThere(c.ID, e.removeOldArgs(c.ID))
	}
	// This is a new container that has failed, so there is no reason to wait for it.
	args := []string{"rm", "--force", "--time", "0", c.ID}
	// One that an earlier run has started may have served for days, so its volumes stay.
	if (e.created || !c.Running && !c.Exited) && e.ownsAnonymousVolumes(c.ID) {
		args = slices.Insert(args, 1, "--volumes")
	}
	return e.removeIfThere(c.ID, args)
}

// ownsAnonymousVolumes is false if the container's command names an anonymous volume. Such a volume holds an earlier container's data.
func (e *engine) ownsAnonymousVolumes(id string) bool {
	container, _ := e.client.Container(id)
	return container != nil && !slices.ContainsFunc(container.Mounts, func(mount podman.Mount) bool {
		return mount.HasGeneratedName() && strings.Contains(strings.Join(container.Config.CreateCommand, " "), mount.Name)
	})
}

func (e *engine) Revive(c *rollout.Container) error {
	if c.Supervisor != "" {
		return e.services.Restart(c.Supervisor)
	}
	if len(c.Recipe) == 0 {
		return errors.New("the old container removed itself, and the command that made it is not known")
	}
	imageID, args := c.Recipe[0], slices.Clone(c.Recipe[1:])
	command, err := parseArgs(args)
	if err != nil {
		return err
	}
	if image, _ := inspectImage(e.client, command.Image); imageID != "" && image.ID != imageID {
		// The tag has moved since the container was made.
		args[len(args)-len(command.Args)-1] = imageID
	}
	if path := command.Last("cidfile"); path != "" {
		_ = os.Remove(path)
	}
	return e.change(args...)
}

func (e *engine) Output(c *rollout.Container) string {
	var text string
	if logs, err := e.client.Run(host.Command{Argv: []string{"logs", "--tail", "20", c.ID}}); err == nil {
		text = logs.Stdout + logs.Stderr
	}
	if container, _ := e.client.Container(c.ID); container != nil && len(container.State.Health.Log) > 0 {
		last := container.State.Health.Log[len(container.State.Health.Log)-1]
		text += fmt.Sprintf("\nThe last health check exited with status %d: %s", last.ExitCode, last.Output)
	}
	const longest = 4000
	return strings.ToValidUTF8(text[max(len(text)-longest, 0):], "")
}

func (e *engine) LastExit(c *rollout.Container) (int, bool) {
	events, _ := e.client.Query("events", "--stream=false", "--since", "10m", "--format", "json",
		"--filter", "container="+c.ID, "--filter", "event=died")
	first, _, _ := strings.Cut(events, "\n")
	event, err := podman.Decode[struct{ ContainerExitCode int }]([]byte(first))
	if err != nil {
		return 0, false
	}
	return event.ContainerExitCode, true
}

// ProbeHealth runs the health check if no timer does, as happens without systemd or with an interval of `disable`.
// It keeps to the check's interval, because each failed check counts towards the retries.
func (e *engine) ProbeHealth(c *rollout.Container) {
	clock := e.call.Host
	if clock.Now().Before(e.nextProbe) {
		return
	}
	container, _ := e.client.Container(c.ID)
	if container == nil {
		return
	}
	interval := max(container.Config.Healthcheck.Interval, time.Second)
	due := container.State.StartedAt
	if log := container.State.Health.Log; len(log) > 0 {
		if ended, err := time.Parse(time.RFC3339Nano, log[len(log)-1].End); err == nil {
			due = ended.Add(interval)
		}
	}
	// The extra second lets a timer run the check first.
	if e.nextProbe = due.Add(time.Second); clock.Now().After(e.nextProbe) {
		_, _ = e.client.Query("healthcheck", "run", c.ID)
		e.nextProbe = clock.Now().Add(interval)
	}
}
