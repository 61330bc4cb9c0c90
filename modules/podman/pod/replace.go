package pod

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/grammar"
	"gopack/modules/podman/workload"
)

// oldPod is what it takes to make a removed pod again. The journal stores it, so its fields keep their names.
type oldPod struct {
	ID            string
	CreateCommand []string
	Members       []string
	Running       bool
	// Service names the service that runs the pod, if one does.
	Service string
}

// describe also returns the pod's infra container, which may be nil.
func (t *task) describe(pod *podman.Pod) (oldPod, *podman.Container, error) {
	old := oldPod{ID: pod.ID, CreateCommand: pod.CreateCommand, Members: pod.Members(), Running: pod.Has("running") || pod.Has("paused")}
	infra, err := t.inspectInfra(pod)
	if infra.IsUp() {
		old.Service = t.services.Running(infra)
	}
	return old, infra, err
}

func (t *task) removeCommands(pod *podman.Pod) (commands [][]string) {
	if pod.Has("paused") {
		commands = append(commands, []string{"pod", "unpause", t.Name})
	}
	return append(commands, []string{"pod", "rm", "-f", t.Name})
}

func (t *task) remove(old oldPod, commands [][]string) error {
	if old.Service != "" {
		// The service would bring the pod back.
		if err := t.services.Stop(old.Service); err != nil {
			return err
		}
	}
	// The service may have removed it on stopping.
	if err := t.run(commands...); err != nil && !podman.IsNotFound(err) {
		return err
	}
	workload.RemoveIDFile(t.PodIDFile, old.ID)
	return nil
}

func (t *task) addRemoval(change *converge.Change, pod *podman.Pod) error {
	old, _, err := t.describe(pod)
	commands := t.removeCommands(pod)
	change.Steps = append(change.Steps, converge.Step{Action: "deleted " + t.Name, Commands: t.lines(commands...), Do: func() error {
		if err := t.units.Remove(); err != nil {
			return err
		}
		return t.markIfChanged(pod, t.remove(old, commands))
	}})
	return err
}

func (t *task) addReplacement(change *converge.Change, pod *podman.Pod, willStart bool) error {
	old, infra, err := t.describe(pod)
	trial, removal, creation := t.trialStep(pod, infra, willStart), t.removeCommands(pod), t.createArgs()
	change.Steps = append(change.Steps, trial, converge.Step{
		Action: "recreated " + t.Name, Commands: t.lines(append(removal, creation)...), Undo: t.replacementUndoer().Saving(old),
		Do: func() error {
			if err := t.remove(old, removal); err != nil {
				return err
			}
			if old.Service != "" {
				t.call.Warn("The service %s ran the pod %s and is now stopped. Start it once its unit and its members are up to date.", old.Service, t.Name)
			}
			return t.run(creation)
		},
	})
	return err
}

func (t *task) replacementUndoer() converge.Undoer[oldPod] {
	return converge.Undoer[oldPod]{Kind: "podman-pod", Undo: t.restore, Worked: func(old oldPod) (bool, error) {
		// The new settings had passed their trial, and the old pod's members are gone already.
		now, err := t.client.Pod(t.Name)
		return now != nil && now.ID != old.ID, err
	}}
}

// restore brings back as much of the old pod as it can. Members that were removed cannot come back.
func (t *task) restore(old oldPod) (string, error) {
	now, err := t.client.Pod(t.Name)
	if err != nil {
		return "", err
	}
	if now != nil && now.ID == old.ID {
		if old.Running && !now.Has("running") && !now.Has("paused") {
			err = t.startOld(old)
		}
		if err = errors.Join(err, lostMembers(workload.Without(old.Members, now.Members()))); err != nil {
			return "", converge.LeftChanged(err)
		}
		return "The old pod is back", nil
	}
	command, err := grammar.ParseStored(old.CreateCommand, true)
	if err != nil {
		return "", converge.LeftChanged(errors.Join(errors.New("the old pod is gone, and the command that made it is not known"), lostMembers(old.Members)))
	}
	if now != nil {
		if _, err := t.change(discardArgs(now.ID)...); err != nil {
			return "", err
		}
		workload.RemoveIDFile(t.PodIDFile, now.ID)
	}
	if err := t.makeAgain(old, command); err != nil {
		return "", converge.LeftChanged(errors.Join(fmt.Errorf("the old pod cannot be made again: %w", err), lostMembers(old.Members)))
	}
	return "", converge.LeftChanged(errors.Join(errors.New("the old pod was made again with its former settings"), lostMembers(old.Members)))
}

func (t *task) makeAgain(old oldPod, command *grammar.Command) error {
	if old.Service != "" && command.On("replace") {
		// This service makes its own pod.
		return t.services.Restart(old.Service)
	}
	args := slices.Concat([]string{"pod", "create"}, old.CreateCommand[command.Subcommand+1:])
	if command.Last("name") == "" {
		args = append(args, "--name", t.Name)
	}
	if path := command.Last("pod-id-file"); path != "" {
		_ = os.Remove(path)
	}
	if _, err := t.change(args...); err != nil || !old.Running {
		return err
	}
	// Any other service names the old pod's infra container, which is gone.
	return t.startOld(oldPod{})
}

func (t *task) startOld(old oldPod) error {
	if old.Service != "" {
		return t.services.Restart(old.Service)
	}
	_, err := t.change("pod", "start", t.Name)
	return err
}

func lostMembers(names []string) error {
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("these members of the old pod were removed: %s", strings.Join(names, ", "))
}
