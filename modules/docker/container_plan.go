package docker

import (
	"fmt"

	"gopack/internal/converge"
	"gopack/internal/engine/docker"
	"gopack/internal/rollout/container"
)

func (t *containerTask) plan() (*converge.Change, error) {
	backup, err := t.engine.Inspect(container.BackupName(t.Name))
	if err != nil {
		return nil, err
	}
	if undo := t.replacer.Interrupted(t.key("container", t.Name).Scope, backup); undo != nil {
		return &converge.Change{Interrupted: undo}, nil
	}
	image, err := t.wantedImage()
	if err != nil {
		return nil, err
	}
	if t.image != "" && (image.ID == "" || t.pullPolicy == "always" && !docker.IsImageID(t.image)) {
		return t.planPull(image), nil
	}
	return t.planContainer(image)
}

func (t *containerTask) planContainer(image docker.Image) (*converge.Change, error) {
	if err := t.inspect(); err != nil {
		return nil, err
	}
	change, c := &converge.Change{Then: t.planWait}, describe(t.found)
	switch {
	case t.State == "absent" && c == nil:
	case t.State == "absent":
		change.Differences.Add("exists", true, false)
		change.Steps = append(change.Steps, step("remove the container "+t.Name, func() error { return t.remove(c) }))
	case c != nil && t.found.State.Status != "removing":
		return change, t.planExisting(change, image)
	case t.image == "":
		return nil, fmt.Errorf("there is no container %s, and no image to create it from; set image", t.Name)
	default:
		if c != nil {
			change.Steps = append(change.Steps, converge.Step{Effect: converge.Passive, Do: func() error { return t.engine.waitForRemoval(c) }})
		}
		change.Differences.Add("exists", false, true)
		change.Steps = append(change.Steps, t.replaceSteps("set up "+t.Name, nil, nil)...)
	}
	return change, nil
}

func (t *containerTask) planExisting(change *converge.Change, image docker.Image) (err error) {
	found, platform := t.found, t.found.ImageManifestDescriptor.Platform
	change.Differences = t.compareImage(image)
	replacing := len(change.Differences) > 0 || t.Recreate
	// A container that stays on another platform of the image has that platform's variables and labels.
	if image.ID == "" || !replacing && !image.Matches(platform) || t.ImageComparison == "current-image" {
		if image, err = t.daemon.Image(found.Image, platform); err != nil {
			return err
		}
	}
	mismatches, err := t.compare(image)
	if err != nil {
		return err
	}
	for _, m := range mismatches {
		change.Differences.Add(m.Name, m.have, m.want)
		replacing = replacing || !m.inPlace
	}
	var networkSteps []converge.Step
	if !replacing && t.comparisons["networks"] != ignoring {
		networkSteps, replacing = t.planNetworks(&change.Differences)
	}
	if replacing {
		described, err := t.describeOld(found)
		change.Steps = t.replaceSteps("replace "+t.Name, found, described)
		return err
	}
	if t.State == "started" && !t.Restart && found.State.Running && found.State.Health.Status == container.Unhealthy {
		t.call.Warn("%s", container.UnhealthyWarning(t.Name))
	}
	if len(mismatches) > 0 {
		change.Steps = append(change.Steps, step("update "+t.Name, func() error { return t.update(found, mismatches) }))
	}
	change.Steps = append(change.Steps, networkSteps...)
	addSeparately(change, t.planState(&change.Differences, describe(found)))
	return nil
}

// planState returns the steps that start, restart, stop, pause or resume the container.
func (t *containerTask) planState(differences *converge.Differences, c *container.Container) (steps []converge.Step) {
	paused := c.Paused
	switch {
	case t.wantsRunning() && !c.Running:
		differences.Add("running", false, true)
		steps = append(steps, step("start "+t.Name, func() error { return t.startAndWatch(c, t.start) }))
	case t.wantsRunning() && t.Restart:
		differences.Add("restarted", false, true)
		steps = append(steps, step("restart "+t.Name, func() error { return t.startAndWatch(c, t.engine.Restart) }))
		paused = false
	case t.State == "stopped" && c.Running:
		differences.Add("running", true, false)
		steps = append(steps, step("stop "+t.Name, func() error { return t.engine.Stop(c) }))
	}
	if t.Paused != nil && t.wantsRunning() && *t.Paused != paused {
		differences.Add("paused", paused, *t.Paused)
		steps = append(steps, step("pause or resume "+t.Name, func() error { return t.daemon.SetPaused(c.ID, *t.Paused) }))
	}
	return steps
}

// planWait waits for a container that runs attached, or for the health check of one that was already running.
func (t *containerTask) planWait() (*converge.Change, error) {
	wait := t.finishRun
	if c := describe(t.found); t.run == nil {
		if t.State != "healthy" || t.watched || c == nil || c.Health == "" || c.Health == container.Healthy {
			return nil, nil
		}
		trial := t.replacer.Trial
		trial.Settle = 0
		wait = func() error { return trial.Watch(t.call.Host, t.engine, c) }
	}
	return &converge.Change{Steps: []converge.Step{{Effect: converge.Passive, Do: wait}}}, nil
}
