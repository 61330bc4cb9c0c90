package container

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"gopack/internal/converge"
	rollout "gopack/internal/rollout/container"
	"gopack/modules/podman/workload"
)

// defaultSettleTime is how long a replacement is watched unless the task says otherwise.
const defaultSettleTime = time.Second

func (t *task) replacer(replacing bool) rollout.Replacer {
	trial := rollout.Trial{Healthy: t.State == "healthy" || t.QuadletState == "healthy", HealthTimeout: max(t.HealthyWaitTimeout, 0)}
	if t.SettleTime != nil {
		trial.Settle = *t.SettleTime
	} else if replacing {
		trial.Settle = defaultSettleTime
	}
	return rollout.Replacer{Host: t.call.Host, Engine: t.engine, Name: t.Name, Trial: trial}
}

// createSteps make the new container, in the place of old if there is one.
func (t *task) createSteps(d *decision, old *rollout.Container) (steps []converge.Step, err error) {
	replacer, action := t.replacer(old != nil), string(d.action)+" "+t.Name
	if old != nil {
		t.reason = d.reason()
	} else if d.startNew {
		action = string(start) + " " + t.Name
	}
	job, args := rollout.Job{}, t.createArgs("create")
	if job.CreateStarts = d.startNew && (t.needsRun() || old == nil && !t.needsLookBeforeStart(replacer.Trial)); job.CreateStarts {
		args = t.createArgs("run")
	} else if d.startNew {
		job.Check = func(*rollout.Container) error { return t.checkPorts(d) }
		job.Start = func(*rollout.Container) error { return t.change(t.startArgs()...) }
	}
	if old == nil && d.startNew && t.inForeground() {
		return []converge.Step{t.foregroundStep(action, args)}, nil
	}
	if name, isNew := strings.CutPrefix(t.Pod, "new:"); isNew {
		if pod, err := t.client.Pod(name); err != nil {
			return nil, err
		} else if pod != nil {
			args[slices.Index(args, "--pod")+1] = name
		} else {
			// `podman create` makes the pod. This step only records how to remove it.
			steps = append(steps, converge.Step{
				Effect: converge.MayChange, Undo: t.newPodUndoer().Saving(name), Do: func() error { return converge.ErrUnchanged },
			})
		}
	}
	job.Create = func() error {
		if old != nil {
			workload.RemoveIDFile(t.wanted.Last("cidfile"), old.ID)
		}
		t.created = true
		return t.runMain(args...)
	}
	step := replacer.Step(action, old, job)
	step.Commands = t.lines(t.foreseeCommands(old, job, args)...)
	steps = append(steps, step)
	if old != nil && d.startNew && !t.wantsRunning() {
		// The Python module lists this start as an action of its own.
		steps = append(steps, converge.Step{Action: string(start) + " " + t.Name, Do: func() error { return nil }})
	}
	return steps, nil
}

// needsLookBeforeStart reports that a first container has to be inspected between `podman create` and `podman start`.
func (t *task) needsLookBeforeStart(trial rollout.Trial) bool {
	// If it removes itself at once, only its ID can tell how it ended.
	if t.wanted.On("rm") && (trial.Settle > 0 || trial.Healthy) {
		return true
	}
	// A port that is taken would cost it its fixed address: see workload.CheckRootlessPorts.
	networks := strings.Join(t.wanted.Values["network"], ",")
	fixed := t.wanted.Last("ip") != "" || t.wanted.Last("ip6") != "" || strings.Contains(networks, "ip=") || strings.Contains(networks, "ip6=")
	return fixed && t.publishesRootless()
}

func (t *task) publishesRootless() bool {
	return t.call.Host.UID != 0 && len(t.wanted.Values["publish"]) > 0
}

func (t *task) checkPorts(d *decision) error {
	if !t.publishesRootless() {
		return nil
	}
	created, err := t.inspect()
	if err != nil {
		return err
	}
	return workload.CheckRootlessPorts(t.call.Host, created, d.container)
}

// foregroundStep runs a job and waits for it. A job that fails is kept, for its logs and files.
func (t *task) foregroundStep(action string, args []string) converge.Step {
	return converge.Step{Action: action, Commands: t.lines(args), Do: func() error {
		err := t.runMain(args...)
		if err != nil {
			if container, _ := t.inspect(); container != nil {
				return converge.LeftChanged(err)
			}
		}
		return err
	}}
}

// foreseeCommands returns, for check mode, the commands that rollout.Replacer runs if all goes well.
func (t *task) foreseeCommands(old *rollout.Container, job rollout.Job, createArgs []string) [][]string {
	commands := [][]string{createArgs}
	if old != nil {
		commands = [][]string{{"rename", old.ID, rollout.BackupName(t.Name)}, createArgs}
		switch stops := t.stopCommands(old, old.ID); {
		case !old.Running:
		case old.Supervisor != "" && old.Ephemeral:
			commands = append(stops, createArgs)
		case old.Supervisor != "":
			commands = append(stops, commands...)
		case job.CreateStarts:
			commands = slices.Insert(commands, 1, stops...)
		default:
			commands = append(commands, stops...)
		}
	}
	if job.Start != nil {
		commands = append(commands, t.startArgs())
	}
	if old != nil {
		commands = append(commands, t.removeOldArgs(old.ID))
	}
	return commands
}

// replacementUndoer is the rollout's Undoer. It also tells the engine which container is the old one, and mends the `cidfile`.
func (t *task) replacementUndoer() converge.Undoer[*rollout.Container] {
	plain := t.replacer(true).Undoer()
	undoer := plain
	undoer.Undo = func(old *rollout.Container) (string, error) {
		defer t.rewriteIDFile(old)
		return plain.Undo(old)
	}
	undoer.CleanUp = func(old *rollout.Container) error {
		defer t.rewriteIDFile(old)
		t.engine.replaced = old
		return plain.CleanUp(old)
	}
	return undoer
}

// rewriteIDFile writes the ID of the container that is left after a replacement. Podman 5 removes the `cidfile` with the other one.
func (t *task) rewriteIDFile(old *rollout.Container) {
	if old == nil || t.wanted == nil || t.wanted.Last("cidfile") == "" {
		return
	}
	container, _ := t.inspect()
	if container == nil {
		return
	}
	if command, err := commandOf(container); err == nil && command.Last("cidfile") == t.wanted.Last("cidfile") {
		if err := os.WriteFile(command.Last("cidfile"), []byte(container.ID), 0o644); err != nil {
			t.call.Warn("Cannot write the cidfile: %v", err)
		}
	}
}

// newPodUndoer removes the pod of `pod: new:NAME`, which would keep its name and its ports from the next try.
func (t *task) newPodUndoer() converge.Undoer[string] {
	return converge.Undoer[string]{Kind: "podman-new-pod", Undo: func(name string) (string, error) {
		// After a kill, other containers may have joined it.
		if pod, err := t.client.Pod(name); pod == nil || len(pod.Members()) > 0 {
			return "", err
		}
		if err := t.change("pod", "rm", "--force", "--ignore", name); err != nil {
			return "", fmt.Errorf("cannot remove the new pod %s: %w", name, err)
		}
		return "", nil
	}}
}

// handToService lets the old container's service run the new one, unless that would bring back the old settings.
func (t *task) handToService(old *rollout.Container) error {
	status, _, err := t.services.Status(old.Supervisor)
	if err != nil {
		return err
	}
	rewritten := t.unitTexts[strings.TrimSuffix(old.Supervisor, ".service")] != "" && t.units.Dir != ""
	startsByName := slices.Contains(strings.Fields(status["ExecStart"]), "start") && !strings.Contains(status["PIDFile"], old.ID)
	if !rewritten && !startsByName {
		t.call.Warn("The service %s ran the container %s and is now stopped; the new container runs without it. "+
			"Bring the unit up to date before it starts again, or it will bring back the old settings.", old.Supervisor, t.Name)
		return nil
	}
	running, err := t.engine.Inspect(t.Name)
	if running != nil {
		err = t.engine.Stop(running)
	}
	if err != nil {
		return err
	}
	if err := t.services.ReloadAndStart(old.Supervisor); err != nil {
		return fmt.Errorf("the container %s was replaced, but its service does not start: %w", t.Name, err)
	}
	return nil
}
