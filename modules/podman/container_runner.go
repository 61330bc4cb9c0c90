package podman

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/program"
	"gopack/internal/replace"
	"gopack/modules/podman/grammar"
)

// containerRunner does a task's work while it holds the name's lock. It is Podman as a replace.Engine.
type containerRunner struct {
	*containerTask
	systemd supervision
	lock    *os.File
	// outgoing is the ID of the container that is being replaced.
	outgoing  string
	nextProbe time.Time
}

// run runs a command that changes something.
func (r *containerRunner) run(args ...string) (program.Output, error) {
	in := invocation{args: args}
	if !r.takesItsTime(args[0]) {
		in.timeout = r.podman.changeTimeout(args)
	}
	// If we are killed, the next run waits for the command. One that starts a container could pass the lock on to it for good.
	if slices.Contains([]string{"create", "rename", "rm"}, args[0]) {
		in.inherit = []*os.File{r.lock}
	}
	return r.podman.invoke(in)
}

// takesItsTime reports a command that waits for the container to end, or pulls its image.
func (r *containerRunner) takesItsTime(verb string) bool {
	if verb != "run" && verb != "create" || r.wanted == nil {
		return verb == "start" && r.foreground()
	}
	return verb == "run" && r.foreground() || r.alwaysPulls() || r.localImage() == ""
}

func (r *containerRunner) do(args ...string) error {
	_, err := r.run(args...)
	return err
}

func isUp(container gjson.Result) bool {
	return slices.Contains([]string{"running", "paused", "stopping"}, container.Get("State.Status").Str)
}

// healthOf is empty for a container with no health check.
func healthOf(container gjson.Result) string {
	if test := container.Get("Config.Healthcheck.Test.0").Str; test == "" || strings.EqualFold(test, "none") {
		return ""
	}
	if status := container.Get("State.Health.Status").Str; status == replace.Healthy || status == replace.Unhealthy {
		return status
	}
	return replace.Starting
}

func (r *containerRunner) describe(container gjson.Result) *replace.Container {
	if !container.Exists() {
		return nil
	}
	state := container.Get("State")
	described := &replace.Container{
		ID: container.Get("Id").Str, Name: container.Get("Name").Str,
		Running: isUp(container), Paused: state.Get("Paused").Bool(),
		Exited: state.Get("Status").Str == "exited" || state.Get("Status").Str == "stopped", ExitCode: int(state.Get("ExitCode").Int()),
		Restarts: int(container.Get("RestartCount").Int()), Health: healthOf(container),
		Ephemeral: container.Get("HostConfig.AutoRemove").Bool(),
	}
	if described.Ephemeral {
		described.Recipe = recipeOf(container)
	}
	return described
}

// recipeOf returns the ID of a container's image followed by the arguments that make the container again, or nil.
func recipeOf(container gjson.Result) []string {
	argv := textsOfArray(container.Get("Config.CreateCommand"))
	stored, err := commandOf(container)
	if err != nil {
		return nil
	}
	imageAt := len(argv) - len(stored.Args) - 1
	flags := argv[stored.Subcommand+1 : imageAt]
	if len(flags) > 0 && flags[len(flags)-1] == "--" {
		flags = flags[:len(flags)-1]
	}
	return slices.Concat([]string{container.Get("Image").Str, "run"}, flags, []string{"--name", container.Get("Name").Str, "--detach"}, argv[imageAt:])
}

func (r *containerRunner) Inspect(nameOrID string) (*replace.Container, error) {
	container, err := inspectContainer(r.podman, nameOrID)
	return r.describe(container), err
}

func (r *containerRunner) Rename(c *replace.Container, name string) error {
	return r.do("rename", c.ID, name)
}

func (r *containerRunner) Start(c *replace.Container) error {
	if c.Supervisor != "" {
		return r.systemd.restartUnit(c.Supervisor)
	}
	if err := r.do("start", c.ID); err != nil || !c.Paused {
		return err
	}
	return r.do("pause", c.ID)
}

func (r *containerRunner) Stop(c *replace.Container) error {
	if c.Paused {
		if err := r.do("unpause", c.ID); err != nil {
			return err
		}
	}
	if c.Supervisor != "" {
		if err := r.systemd.stopUnit(c.Supervisor); err != nil {
			return err
		}
	}
	err := r.do(append(r.timed("stop_time", "stop"), c.ID)...)
	if isNotFound(err) {
		return nil
	}
	if err == nil && c.Ephemeral {
		// Its own clean-up may still be under way.
		return r.Remove(c)
	}
	return err
}

func (r *containerRunner) Remove(c *replace.Container) error {
	// Nothing is gained by waiting for a new container that has failed.
	args := []string{"rm", "--force", "--time", "0", c.ID}
	if c.ID == r.outgoing {
		args = r.removeArgs(c.ID, true, r.mayDropDependents())
	} else if r.ownsAnonymousVolumes(c) {
		args = slices.Insert(args, 1, "--volumes")
	}
	err := r.do(args...)
	if err != nil {
		if left, inspectErr := r.Inspect(c.ID); inspectErr == nil && left == nil {
			return nil
		}
	}
	return err
}

// ownsAnonymousVolumes is false if the container's command names an anonymous volume, which then holds an earlier container's data.
func (r *containerRunner) ownsAnonymousVolumes(c *replace.Container) bool {
	container, err := inspectContainer(r.podman, c.ID)
	command := container.Get("Config.CreateCommand").Raw
	return err == nil && !slices.ContainsFunc(textsOfArray(container.Get("Mounts.#.Name")), func(volume string) bool {
		const anonymousNameLength = 64
		return len(volume) == anonymousNameLength && strings.Contains(command, volume)
	})
}

func (r *containerRunner) Revive(c *replace.Container) error {
	if c.Supervisor != "" {
		return r.systemd.restartUnit(c.Supervisor)
	}
	if len(c.Recipe) == 0 {
		return errors.New("the old container removed itself, and the command that made it is not known")
	}
	imageID, argv := c.Recipe[0], slices.Clone(c.Recipe[1:])
	command, err := grammar.Parse(append([]string{"podman"}, argv...))
	if err != nil {
		return err
	}
	if image, _ := r.podman.inspect("image", command.Image); imageID != "" && image.Get("Id").Str != imageID {
		// The tag has moved since.
		argv[len(argv)-len(command.Args)-1] = imageID
	}
	if path := command.Last("cidfile"); path != "" {
		_ = os.Remove(path)
	}
	return r.do(argv...)
}

func (r *containerRunner) Output(c *replace.Container) string {
	var text string
	if logs, err := r.podman.invoke(invocation{args: []string{"logs", "--tail", "20", c.ID}, timeout: r.podman.patience}); err == nil {
		text = logs.Stdout + logs.Stderr
	}
	container, _ := inspectContainer(r.podman, c.ID)
	if checks := container.Get("State.Health.Log").Array(); len(checks) > 0 {
		last := checks[len(checks)-1]
		text += "\nThe last health check exited with status " + last.Get("ExitCode").String() + ": " + last.Get("Output").Str
	}
	const longest = 4000
	return strings.ToValidUTF8(text[max(len(text)-longest, 0):], "")
}

func (r *containerRunner) LastExit(c *replace.Container) (int, bool) {
	events, _ := r.podman.query("events", "--stream=false", "--since", "10m", "--format", "json",
		"--filter", "container="+c.ID, "--filter", "event=died")
	event := gjson.Parse(events)
	return int(event.Get("ContainerExitCode").Int()), event.IsObject()
}

// ProbeHealth runs the check where no timer does: without systemd, or with an interval of `disable`.
// It keeps to the interval, since each failed check counts towards the retries.
func (r *containerRunner) ProbeHealth(c *replace.Container) {
	if time.Now().Before(r.nextProbe) {
		return
	}
	container, _ := inspectContainer(r.podman, c.ID)
	interval := max(time.Duration(container.Get("Config.Healthcheck.Interval").Int()), time.Second)
	latest := container.Get("State.Health.Log.@reverse.0.End").Time()
	if latest.IsZero() {
		latest = container.Get("State.StartedAt").Time().Add(-interval)
	}
	// A timer gets a moment to come first.
	if r.nextProbe = latest.Add(interval + time.Second); time.Now().After(r.nextProbe) {
		_, _ = r.podman.query("healthcheck", "run", c.ID)
		r.nextProbe = time.Now().Add(interval)
	}
}
