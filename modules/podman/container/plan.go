package container

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	rollout "gopack/internal/rollout/container"
	"gopack/modules/podman/quadlet"
)

func (t *task) plan() (*converge.Change, error) {
	d := t.decided
	t.decided, t.reason = nil, ""
	if d == nil {
		seen, err := observe(t.client, t)
		if err != nil {
			return nil, err
		}
		t.container = seen[0].container
		if d, err = t.decide(seen[0]); err != nil {
			return nil, err
		}
	}
	t.container, t.observed = d.container, true
	switch {
	case d.interrupted != nil:
		return &converge.Change{Interrupted: d.interrupted}, nil
	case !d.pull:
		return t.changeFor(d)
	}
	return &converge.Change{Steps: []converge.Step{t.pullStep(&d.image)}, Then: func() (*converge.Change, error) {
		// The pull may have brought a newer image, or the one that the container already has under another name.
		pulled := &decision{observation: d.observation, pull: true}
		if err := t.chooseAction(pulled); err != nil {
			return nil, err
		}
		return t.changeFor(pulled)
	}}, nil
}

// changeFor turns a decision into steps.
func (t *task) changeFor(d *decision) (change *converge.Change, err error) {
	change = &converge.Change{Differences: slices.Concat(d.differences, stateDifference(d))}
	var old *rollout.Container
	if d.action != leave && d.container != nil {
		old = t.describeOld(d)
	}
	switch d.action {
	case leave:
		if t.State == "started" && healthOf(d.container) == rollout.Unhealthy {
			t.call.Warn("%s", rollout.UnhealthyWarning(t.Name))
		}
	case create, replace:
		if change.Steps, err = t.createSteps(d, old); err != nil {
			return nil, err
		}
	default:
		change.Steps = []converge.Step{t.stateStep(d.action, old)}
	}
	if t.State == "healthy" && (d.action == start || d.action == restart || d.action == leave && !isHealthy(d.container)) {
		change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: func() error { return t.awaitHealthOf(t.Name, false) }})
	}
	// In check mode there is no changed container from which units could be generated.
	if t.State != "absent" && (!t.call.Check || d.action == leave) {
		change.Then = func() (*converge.Change, error) { return t.planUnits(d, old) }
	}
	return change, nil
}

// describeOld describes the container that the decision changes, and warns of what that will lose.
func (t *task) describeOld(d *decision) *rollout.Container {
	old := describe(d.container)
	t.client.AllowStopOf(d.container)
	if old.Running && d.action != start {
		old.Supervisor = t.services.Running(d.container)
	}
	for _, dependent := range d.dependents {
		if dependent.IsUp() && dependent.SharesNamespace() {
			old.Guests = append(old.Guests, dependent.ID)
		}
	}
	if d.action == replace && len(d.container.Mounts) > 0 {
		wanted := strings.Join(t.createArgs("create"), " ")
		for _, mount := range d.container.AnonymousVolumes() {
			if !strings.Contains(wanted, mount.Name) && !strings.Contains(wanted, "--volumes-from") {
				t.call.Warn("%s", rollout.AnonymousVolumeWarning(t.Name, mount.Destination, mount.Name, !old.Ephemeral && !t.DeleteVolumes))
			}
		}
	}
	if d.action == remove && old.Supervisor != "" && !t.NamesFile() {
		if status, _, _ := t.services.Status(old.Supervisor); strings.HasSuffix(status["SourcePath"], ".container") {
			quadlet.WarnOfReturn(t.call, "container", t.Name, status["SourcePath"])
		}
	}
	return old
}

func stateDifference(d *decision) (found converge.Differences) {
	before, after := "stopped", "stopped"
	switch {
	case d.container == nil:
		before = "absent"
	case d.container.State.Paused:
		before = "paused"
	case d.container.IsUp():
		before = "running"
	}
	if d.action == remove {
		after = "absent"
	} else if d.startNew || d.action == start || d.action == restart {
		after = "running"
	}
	if d.action != leave && before != after {
		found.Add("state", before, after)
	}
	return found
}

// stateStep starts, restarts, stops or removes a container. The commands name it as the Python module's do.
func (t *task) stateStep(action action, c *rollout.Container) converge.Step {
	step := converge.Step{Action: string(action) + " " + t.Name}
	args := t.startArgs()
	switch {
	case action == stop:
		step.Commands, step.Do = t.lines(t.stopCommands(c, t.Name)...), func() error { return t.stop(c, t.Name) }
		return step
	case action == remove:
		args = t.removeArgs(t.Name, t.ForceDelete, t.DeleteDepend)
		step.Commands, step.Do = t.lines(args), func() error { return t.remove(c, args) }
		return step
	case c.Supervisor != "":
		step.Do = func() error { return t.services.Restart(c.Supervisor) }
		return step
	case action == restart:
		args = append(withTime(t.RestartTime, "restart"), t.Name)
	case c.Stopping && !c.Ephemeral:
		// A stop was cut off. The container can be started only once that has ended.
		step.Commands = t.lines(append(t.stopCommands(c, t.Name), args)...)
		step.Do = func() error {
			if err := t.stop(c, t.Name); err != nil {
				return err
			}
			return converge.LeftChanged(t.runMain(args...))
		}
		return step
	case c.Paused:
		args = []string{"unpause", t.Name}
	}
	step.Commands, step.Do = t.lines(args), func() error { return t.runMain(args...) }
	return step
}

func (t *task) remove(c *rollout.Container, args []string) error {
	if err := t.units.Remove(); err != nil {
		return err
	}
	if c.Supervisor != "" {
		// The service would bring the container back.
		if err := t.services.Stop(c.Supervisor); err != nil {
			return err
		}
	}
	if err := t.runMain(args...); err != nil && !podman.IsNotFound(err) {
		return fmt.Errorf("cannot remove the container %s: %w", t.Name, err)
	}
	return nil
}

func isHealthy(c *podman.Container) bool { return healthOf(c) == "" || healthOf(c) == rollout.Healthy }

// awaitHealthOf waits for a container's health check. One that has removed itself is a failure only if it mustExist.
func (t *task) awaitHealthOf(name string, mustExist bool) error {
	container, err := t.client.Container(name)
	if container == nil && err == nil && mustExist {
		return fmt.Errorf("cannot check the health of the container %s: it has ended, or `%s` does not know it", name, t.Executable)
	}
	if container == nil || isHealthy(container) {
		return err
	}
	// The last check may have run long ago.
	t.engine.ProbeHealth(describe(container))
	return t.replacer(false).Trial.Watch(t.call.Host, t.engine, describe(container))
}

// planUnits serves `generate_systemd` once the container is as wanted, and gives a new container to the old one's service.
func (t *task) planUnits(d *decision, old *rollout.Container) (*converge.Change, error) {
	if d.action != leave && t.units.Wanted {
		// The container may have ended and removed itself.
		if container, err := t.inspect(); container == nil {
			return nil, err
		}
	}
	texts, files, err := t.units.Plan()
	if err != nil {
		return nil, err
	}
	t.unitTexts = texts
	change := &converge.Change{}
	change.Include(files)
	if d.action == replace && d.startNew && old.Supervisor != "" {
		change.Add("", func() error { return t.handToService(old) })
	}
	return change, nil
}

func (t *task) lines(commands ...[]string) (lines []string) {
	for _, args := range commands {
		lines = append(lines, t.client.Line(args...))
	}
	return lines
}
