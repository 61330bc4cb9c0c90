package podman

import (
	"fmt"
	"slices"
	"strings"

	"gopack/internal/module"
	"gopack/internal/replace"
)

// containerStep is the one thing to do to a container. Its value is the word for `actions`.
type containerStep string

const (
	leaveContainer   containerStep = ""
	createContainer  containerStep = "created"
	replaceContainer containerStep = "recreated"
	startContainer   containerStep = "started"
	restartContainer containerStep = "restarted"
	stopContainer    containerStep = "stopped"
	removeContainer  containerStep = "deleted"
)

// containerDecision is what a task has to do, given a survey.
type containerDecision struct {
	step containerStep
	// start reports that a new container is to run.
	start       bool
	differences replace.Differences
}

func (t *containerTask) wantsRunning() bool { return t.state == "started" || t.state == "healthy" }

func (t *containerTask) plan(seen containerSurvey) (*module.Plan, error) {
	t.result["container"] = containerFacts(seen.container)
	if err := reportExtras(t.call, t.podman, t.args, t.result, containerQuadlet); err != nil {
		return nil, err
	}
	plan := &module.Plan{}
	plan.Apply = func() error { return t.apply(plan) }
	if seen.backup.Exists() || replace.Interrupted(lockScope, t.name) {
		// What is left to do shows only after the recovery, or after the run that is still at work.
		plan.Changed = true
		t.result["actions"] = []string{"recovered " + t.name}
		return plan, nil
	}
	decision, err := t.decide(seen)
	if err == nil && t.lacksImage(seen, decision) {
		err = t.checkPull()
	}
	if err != nil {
		return nil, err
	}
	t.report(plan, decision, seen, t.lacksImage(seen, decision))
	if t.call.Check && !plan.Changed {
		return plan, t.writeUnits(plan, seen)
	}
	if !plan.Changed && !t.followsTag() && !t.awaitsHealth(seen) {
		plan.Apply = func() error { return t.writeUnits(plan, seen) }
	}
	return plan, nil
}

func (t *containerTask) decide(seen containerSurvey) (containerDecision, error) {
	exists := seen.container.Exists()
	switch {
	case t.state == "absent" && exists:
		if isUp(seen.container) && !t.args.Bool("force_delete") {
			return containerDecision{}, fmt.Errorf("the container %s runs, and force_delete is false: stop it first", t.name)
		}
		return containerDecision{step: removeContainer}, t.readTimes("delete_time")
	case t.state == "absent":
		return containerDecision{}, nil
	case !exists && t.wanted == nil:
		return containerDecision{}, fmt.Errorf("the container %s does not exist, and cannot be created without `image`", t.name)
	case !exists:
		return containerDecision{step: createContainer, start: t.wantsRunning()}, t.podman.checkWorkload(t.wanted)
	}
	if decision := t.decideReplacement(seen); decision.step == replaceContainer {
		if err := t.podman.checkWorkload(t.wanted); err != nil {
			return decision, err
		}
		return decision, t.checkStakes(decision, seen)
	}
	running := seen.container.Get("State.Running").Bool()
	switch restart := t.args.Bool("force_restart"); {
	case t.state == "stopped" && isUp(seen.container):
		return containerDecision{step: stopContainer}, nil
	case t.state == "stopped":
	case restart && running:
		return containerDecision{step: restartContainer}, nil
	case !running && (restart || t.wantsRunning()):
		return containerDecision{step: startContainer}, nil
	}
	return containerDecision{}, nil
}

// decideReplacement leaves alone a container that the task only stops or restarts: such tasks often give no more than the image.
func (t *containerTask) decideReplacement(seen containerSurvey) containerDecision {
	recreate := t.args.Bool("recreate")
	if t.wanted == nil {
		if t.state != "stopped" && (recreate || t.describesContainer()) {
			t.call.Warn("The task gives no `image`, so the container %s was not compared with its other options, and is not replaced.", t.name)
		}
		return containerDecision{}
	}
	if t.state == "stopped" && (!recreate || t.call.AsPeer) {
		return containerDecision{}
	}
	differences := t.differences(seen)
	if !recreate && t.args.Bool("force_restart") && !t.describesContainer() && slices.ContainsFunc(differences,
		func(difference replace.Difference) bool { return difference.Option != "image" }) {
		t.call.Warn("The container %s has settings that this task does not give (%s), so it is only restarted. Add `recreate: true` to replace it.",
			t.name, strings.Join(differences.Options(), ", "))
		return containerDecision{}
	}
	if len(differences) == 0 && !recreate {
		return containerDecision{}
	}
	start := t.wantsRunning() || t.state != "stopped" && (isUp(seen.container) || t.args.Bool("force_restart"))
	return containerDecision{step: replaceContainer, start: start, differences: differences}
}

// checkStakes refuses a replacement that could lose more than the old container, unless the task allows that.
func (t *containerTask) checkStakes(decision containerDecision, seen containerSurvey) error {
	old := seen.container
	if name := old.Get("Name").Str; name != t.name {
		return fmt.Errorf("%s is the ID of the container %s, which has to be replaced (%s): give its name", t.name, name, decision.reason())
	}
	if old.Get("HostConfig.AutoRemove").Bool() && isUp(old) && recipeOf(old) == nil && !t.args.Bool("recreate") {
		return fmt.Errorf("the container %s has to be replaced (%s), but it removes itself when it stops and the command that made it is not known, "+
			"so it could not be brought back. Nothing was changed. Set `recreate: true` to go ahead", t.name, decision.reason())
	}
	dependents, err := dependentsOf(t.podman, old.Get("Id").Str)
	if dependents = lacking(dependents, t.removedEarlier); err != nil || len(dependents) == 0 {
		return err
	}
	if !t.mayDropDependents() {
		return fmt.Errorf("the container %s has to be replaced (%s), which would remove the containers that depend on it: %s. "+
			"Nothing was changed. Remove those first, or set `recreate: true`", t.name, decision.reason(), strings.Join(dependents, ", "))
	}
	t.call.Warn("Replacing the container %s removes the containers that depend on it: %s.", t.name, strings.Join(dependents, ", "))
	return nil
}

func (t *containerTask) mayDropDependents() bool {
	return t.args.Bool("recreate") || t.args.Bool("delete_depend")
}

// dependentsOf names the containers that require a container or share its namespaces, directly or not.
func dependentsOf(podman *engine, id string) (names []string, err error) {
	listed, err := podman.query("ps", "--all", "--quiet", "--no-trunc")
	if err != nil {
		return nil, err
	}
	all, err := inspectMany(podman, []string{"container", "inspect"}, strings.Fields(listed))
	for needed := []string{id}; len(needed) > 0; needed = needed[1:] {
		for _, other := range all {
			if name := other.Get("Name").Str; slices.Contains(textsOfArray(other.Get("Dependencies")), needed[0]) && !slices.Contains(names, name) {
				names, needed = append(names, name), append(needed, other.Get("Id").Str)
			}
		}
	}
	slices.Sort(names)
	return names, err
}

func (d containerDecision) reason() string {
	if len(d.differences) == 0 {
		return "recreate is set"
	}
	return d.differences.Reason()
}

// lacksImage reports that the image has to be pulled. A container that is as wanted needs none.
func (t *containerTask) lacksImage(seen containerSurvey, decision containerDecision) bool {
	needed := decision.step == createContainer || decision.step == replaceContainer
	return needed && t.localImage() != "" && !seen.image.Exists() && t.wanted.Last("pull") != "never"
}

// followsTag reports that the registry is to be asked for a newer image on every run. Images under localhost/ have none.
func (t *containerTask) followsTag() bool {
	return t.localImage() != "" && !strings.HasPrefix(t.image, "localhost/") && t.state != "stopped" && t.args.Bool("image_strict") && t.alwaysPulls()
}

func (t *containerTask) alwaysPulls() bool {
	return t.wanted.Last("pull") == "always" || t.wanted.Last("pull") == "newer"
}

func (t *containerTask) awaitsHealth(seen containerSurvey) bool {
	health := healthOf(seen.container)
	return t.state == "healthy" && health != "" && health != replace.Healthy
}

// report says what a decision does, in the words of the Python module.
func (t *containerTask) report(plan *module.Plan, d containerDecision, seen containerSurvey, pulls bool) {
	actions, commands := []string{}, []string{}
	note := func(step containerStep, argvs ...[]string) {
		actions = append(actions, string(step)+" "+t.name)
		for _, argv := range argvs {
			commands = append(commands, strings.Join(t.podman.argv(argv...), " "))
		}
	}
	if pulls {
		actions = append(actions, "pulled image "+t.image)
	}
	switch d.step {
	case leaveContainer:
	case createContainer:
		if d.start {
			note(startContainer, t.argv("run"))
		} else {
			note(createContainer, t.argv("create"))
		}
	case replaceContainer:
		t.result["reason"] = d.reason()
		var steps [][]string
		if isUp(seen.container) {
			steps = append(steps, t.commandFor(stopContainer, seen))
		}
		steps = append(steps, t.commandFor(removeContainer, seen))
		if t.wantsRunning() {
			note(d.step, append(steps, t.argv("run"))...)
			break
		}
		note(d.step, append(steps, t.argv("create"))...)
		if d.start {
			note(startContainer, t.startArgs())
		}
	default:
		note(d.step, t.commandFor(d.step, seen))
	}
	t.result["actions"], t.result["podman_actions"] = actions, commands
	plan.Changed, plan.Diffs = len(actions) > 0, t.diffs(d, seen)
}

// commandFor returns the command of a step that takes only one.
func (t *containerTask) commandFor(step containerStep, seen containerSurvey) []string {
	switch {
	case step == removeContainer:
		return t.removeArgs(t.name, t.args.Bool("force_delete"), t.args.Bool("delete_depend"))
	case step == stopContainer:
		return append(t.timed("stop_time", "stop"), t.name)
	case step == restartContainer:
		return append(t.timed("restart_time", "restart"), t.name)
	case seen.container.Get("State.Paused").Bool():
		return []string{"unpause", t.name}
	}
	return t.startArgs()
}

func (t *containerTask) diffs(d containerDecision, seen containerSurvey) []module.Diff {
	before, after := "absent", "stopped"
	if seen.container.Get("State.Paused").Bool() {
		before = "paused"
	} else if isUp(seen.container) {
		before = "running"
	} else if seen.container.Exists() {
		before = "stopped"
	}
	if d.step == removeContainer {
		after = "absent"
	} else if d.start || d.step == startContainer || d.step == restartContainer {
		after = "running"
	}
	shown := slices.Clone(d.differences)
	if d.step != leaveContainer && before != after {
		shown.Add("state", before, after)
	}
	return shown.Diffs("container " + t.name)
}
