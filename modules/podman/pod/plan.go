package pod

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host"
	"gopack/modules/podman/common"
	"gopack/modules/podman/versions"
	"gopack/modules/podman/workload"
)

// actionWords holds the word in `actions` for each subcommand of `podman pod` that changes a pod's state.
var actionWords = map[string]string{
	"start": "started", "stop": "stopped", "kill": "killed", "restart": "restarted", "pause": "paused", "unpause": "unpaused",
}

func (t *task) plan() (*converge.Change, error) {
	var (
		trial         *podman.Pod
		err, trialErr error
		group         sync.WaitGroup
	)
	group.Go(func() { trial, trialErr = t.client.Pod(trialName(t.Name)) })
	t.pod, err = t.client.Pod(t.Name)
	group.Wait()
	if err = cmp.Or(err, trialErr); err != nil {
		return nil, err
	}
	if trial != nil {
		// Release 0.1 kept no record of a trial pod.
		return &converge.Change{Interrupted: t.trialUndoer().Saving(trialName(t.Name))}, nil
	}
	return t.changeFor(t.pod)
}

func (t *task) changeFor(old *podman.Pod) (*converge.Change, error) {
	change, create := &converge.Change{}, old == nil
	t.reason = ""
	switch keepsSettings := t.State == "stopped" || t.State == "restarted"; {
	case t.State == "absent" && old == nil:
		return nil, nil
	case t.State == "absent":
		change.Differences.Add("state", strings.ToLower(old.State), t.State)
		return change, t.addRemoval(change, old)
	case keepsSettings && old == nil && !t.call.Check:
		return nil, fmt.Errorf("the pod %s does not exist, so it cannot be %s", t.Name, t.State)
	case keepsSettings && old == nil:
		t.call.Warn("The pod %s does not exist. Unless an earlier task makes it, this one fails when it is run for real.", t.Name)
		create = false
	case !keepsSettings && old != nil:
		change.Differences, create = t.needsReplacement(old)
	}
	verbs := verbsFor(t.State, old)
	if create {
		verbs = verbsFor(t.State, nil)
		if err := t.addCreation(change, old, slices.Contains(verbs, "start")); err != nil {
			return nil, err
		}
	}
	for _, verb := range verbs {
		change.Steps = append(change.Steps, t.stateStep(verb, old))
	}
	if old == nil && len(change.Steps) > 0 {
		change.Differences.Add("state", "absent", t.State)
	} else if len(verbsFor(t.State, old)) > 0 {
		change.Differences.Add("state", strings.ToLower(old.State), t.State)
	}
	// In check mode there is no changed pod from which units could be generated.
	if !t.call.Check || old != nil && len(change.Steps) == 0 {
		change.Then = t.planUnits
	}
	return change, nil
}

// needsReplacement never replaces a pod with members for a task that gives only a name and a state.
func (t *task) needsReplacement(old *podman.Pod) (differences converge.Differences, needed bool) {
	members := old.Members()
	if !t.Recreate && len(members) > 0 && len(flagTable.Words(t.call.Args)) == 0 {
		return nil, false
	}
	differences = t.differences(old)
	if needed = t.Recreate || len(differences) > 0; needed && len(members) > 0 {
		t.call.Warn("Replacing the pod %s removes its members: %s.", t.Name, strings.Join(members, ", "))
	}
	return differences, needed
}

// addCreation adds the steps that make the pod, in the place of old if there is one.
func (t *task) addCreation(change *converge.Change, old *podman.Pod, willStart bool) error {
	if err := cmp.Or(common.CheckNoByteOrderMark(t.wanted.Values["label-file"]...), versions.CheckWorkload(t.client, t.wanted, flagTable)); err != nil {
		return err
	}
	if old != nil {
		t.reason = cmp.Or(change.Differences.Reason(), workload.RecreateReason)
		return t.addReplacement(change, old, willStart)
	}
	args := t.createArgs()
	change.Steps = append(change.Steps, converge.Step{Action: "created " + t.Name, Commands: t.lines(args), Do: func() error { return t.run(args) }})
	return nil
}

// verbsFor returns the subcommands that take a pod to a state. A nil pod stands for a new one.
func verbsFor(state string, pod *podman.Pod) (verbs []string) {
	running, paused := pod.Has("running"), pod.Has("paused")
	when := func(needed bool, verb string) {
		if needed {
			verbs = append(verbs, verb)
		}
	}
	when(paused && slices.Contains([]string{"started", "unpaused", "stopped", "restarted", "killed"}, state), "unpause")
	switch state {
	case "started":
		// The pod's own state is used, because it leaves out the init containers that have done their work.
		when(pod == nil || pod.State != "Running" && pod.State != "Paused", "start")
	case "stopped":
		when(running || paused, "stop")
	case "killed":
		when(running || paused, "kill")
	case "restarted":
		when(true, "restart")
	case "paused":
		when(!running && !paused, "start")
		when(running || !paused, "pause")
	}
	return verbs
}

func (t *task) stateStep(verb string, old *podman.Pod) converge.Step {
	args := []string{"pod", verb, t.Name}
	return converge.Step{Action: actionWords[verb] + " " + t.Name, Commands: t.lines(args), Do: func() error {
		if _, err := t.inspectInfra(old); err != nil {
			return err
		}
		return t.markIfChanged(old, t.run(args))
	}}
}

// markIfChanged marks the error of a command that has worked for some of the pod's containers.
func (t *task) markIfChanged(old *podman.Pod, err error) error {
	if err == nil || old == nil {
		return err
	}
	if now, _ := t.client.Pod(t.Name); now == nil || !slices.Equal(now.Containers, old.Containers) {
		return converge.LeftChanged(err)
	}
	return err
}

// inspectInfra returns a pod's infra container, or nil. It also allows Podman the time that the members may take to stop.
func (t *task) inspectInfra(pod *podman.Pod) (infra *podman.Container, err error) {
	if pod == nil {
		return nil, nil
	}
	var ids []string
	for _, container := range pod.Containers {
		ids = append(ids, container.ID)
	}
	containers, err := podman.InspectMany[podman.Container](t.client, "container", ids...)
	for _, container := range containers {
		t.client.AllowStopOf(container)
		if container.ID == pod.InfraContainerID {
			infra = container
		}
	}
	return infra, err
}

func (t *task) planUnits() (*converge.Change, error) {
	texts, files, err := t.units.Plan()
	if err == nil {
		t.unitTexts = texts
	}
	return files, err
}

// run runs commands whose output the task returns, until one fails.
func (t *task) run(commands ...[]string) (err error) {
	for _, args := range commands {
		if t.output, err = t.change(args...); err != nil {
			return fmt.Errorf("the pod %s: %w", t.Name, err)
		}
	}
	return nil
}

func (t *task) change(args ...string) (host.Output, error) {
	// If we are killed, the next run waits for these commands. One that starts a container could pass the lock on to it for ever.
	return t.client.Run(host.Command{Argv: args, Changes: true, KeepLocks: args[1] == "create" || args[1] == "rm"})
}

func (t *task) lines(commands ...[]string) (lines []string) {
	for _, args := range commands {
		lines = append(lines, t.client.Line(args...))
	}
	return lines
}
