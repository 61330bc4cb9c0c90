package podman

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"gopack/internal/module"
	"gopack/internal/replace"
)

// defaultSettleTime is how long a replacement is watched unless the task says otherwise.
const defaultSettleTime = time.Second

// apply takes the name's lock and decides again, since another run may have been at work.
func (t *containerTask) apply(plan *module.Plan) (failure error) {
	slot, err := replace.Take(lockScope, t.name)
	if err != nil {
		return err
	}
	defer slot.Release()
	runner := &containerRunner{containerTask: t, systemd: supervision{t.call}, lock: slot.Lock.File}
	reportNothingDone(t.result, "container")
	var earlier []string
	defer func() {
		if failure != nil {
			t.reportFailure(failure, earlier)
		}
	}()

	seen, err := t.survey()
	if err == nil && (seen.backup.Exists() || replace.Interrupted(lockScope, t.name)) {
		runner.outgoing = seen.backup.Get("Id").Str
		if _, err := slot.Recover(runner, t.trial(true)); err != nil {
			return err
		}
		earlier = append(earlier, "recovered "+t.name)
		seen, err = t.survey()
	}
	if err != nil {
		return err
	}
	if t.followsTag() && seen.image.Exists() {
		if err := t.refreshImage(&seen, &earlier); err != nil {
			return err
		}
	}
	decision, err := t.decide(seen)
	if err == nil && t.lacksImage(seen, decision) {
		if err := t.refreshImage(&seen, &earlier); err != nil {
			return err
		}
		// The new name may be of the image that the container already has.
		decision, err = t.decide(seen)
	}
	if err != nil {
		return err
	}
	t.report(plan, decision, seen, false)
	t.result["actions"] = append(earlier[:len(earlier):len(earlier)], t.result["actions"].([]string)...)
	plan.Changed = plan.Changed || len(earlier) > 0
	return runner.perform(plan, slot, decision, seen)
}

func (t *containerTask) survey() (containerSurvey, error) {
	surveys, err := surveyContainers(t.podman, []*containerTask{t})
	if err != nil {
		return containerSurvey{}, err
	}
	return surveys[0], nil
}

// refreshImage pulls the image, and notes that as an action if it brought another one.
func (t *containerTask) refreshImage(seen *containerSurvey, actions *[]string) error {
	if err := t.checkPull(); err != nil {
		return err
	}
	before := seen.image.Get("Id").Str
	if _, err := t.podman.invoke(invocation{args: t.pullArgs()}); err != nil {
		if before != "" && t.wanted.Last("pull") == "newer" {
			t.call.Warn("Cannot look for a newer %s, so the present one is used: %v", t.image, err)
			return nil
		}
		return fmt.Errorf("cannot pull the image %s: %w", t.image, err)
	}
	var err error
	if seen.image, err = t.podman.inspect("image", t.localImage()); seen.image.Get("Id").Str != before {
		*actions = append(*actions, "pulled image "+t.image)
	}
	return err
}

func (t *containerTask) reportFailure(failure error, earlier []string) {
	if t.result["changed"] != true {
		t.result["changed"] = replace.LeftChanges(failure) || len(earlier) > 0
		t.result["actions"] = append([]string{}, earlier...)
	}
	if container, err := inspectContainer(t.podman, t.name); err == nil {
		t.result["container"] = containerFacts(container)
	}
}

func (t *containerTask) trial(replacing bool) replace.Trial {
	trial := replace.Trial{
		Settle:  durationOf(t.args.Float("settle_time")),
		Healthy: t.state == "healthy", HealthTimeout: durationOf(t.args.Float("healthy_wait_timeout")),
	}
	if replacing && !t.args.Has("settle_time") {
		trial.Settle = defaultSettleTime
	}
	return trial
}

func (r *containerRunner) perform(plan *module.Plan, slot *replace.Slot, d containerDecision, seen containerSurvey) (err error) {
	old := r.describe(seen.container)
	if old != nil && old.Running && (d.step == replaceContainer || d.step == removeContainer || d.step == stopContainer || d.step == restartContainer) {
		old.Supervisor = r.systemd.supervisorOf(seen.container)
	}
	r.outgoing = seen.container.Get("Id").Str
	r.podman.allowStop(seen.container.Get("Config.StopTimeout").Float())
	switch d.step {
	case leaveContainer:
	case createContainer, replaceContainer:
		err = r.build(slot, old, d, seen)
	case removeContainer:
		return r.removeForGood(old, seen)
	case stopContainer:
		err = r.Stop(old)
	default:
		err = r.startOrRestart(old, r.commandFor(d.step, seen))
	}
	if err != nil {
		return err
	}
	if seen.container, err = inspectContainer(r.podman, r.name); err != nil {
		return err
	}
	if d.step != createContainer && d.step != replaceContainer && r.state == "healthy" && seen.container.Exists() {
		err = r.awaitHealth(&seen)
	}
	if err == nil {
		err = r.writeUnits(plan, seen)
	}
	if err == nil && d.step == replaceContainer && d.start && old.Supervisor != "" {
		err = r.handBack(old, &seen)
	}
	if err != nil {
		r.result["changed"] = plan.Changed
	}
	r.result["container"] = containerFacts(seen.container)
	return err
}

func (r *containerRunner) awaitHealth(seen *containerSurvey) (err error) {
	if container := r.describe(seen.container); container.Health != "" && container.Health != replace.Healthy {
		// The last check may be long past.
		r.ProbeHealth(container)
		if err := r.trial(false).Watch(r, container); err != nil {
			return err
		}
		seen.container, err = inspectContainer(r.podman, r.name)
	}
	return err
}

func (r *containerRunner) startOrRestart(container *replace.Container, command []string) error {
	if container.Supervisor != "" {
		return r.systemd.restartUnit(container.Supervisor)
	}
	return r.runMain(command...)
}

func (r *containerRunner) removeForGood(container *replace.Container, seen containerSurvey) error {
	if err := removeSystemdUnits(r.podman, r.args); err != nil {
		return err
	}
	if container.Supervisor != "" {
		// The service would bring it back.
		if err := r.systemd.stopUnit(container.Supervisor); err != nil {
			return err
		}
	}
	if err := r.runMain(r.commandFor(removeContainer, seen)...); err != nil && !isNotFound(err) {
		return fmt.Errorf("cannot remove the container %s: %w", r.name, err)
	}
	return nil
}

// build makes the new container, in the place of old if there is one.
func (r *containerRunner) build(slot *replace.Slot, old *replace.Container, d containerDecision, seen containerSurvey) error {
	if old == nil && d.start && r.foreground() {
		// A job that fails stays, for its logs and files: there is nothing to go back to.
		err := r.runMain(r.argv("run")...)
		if container, _ := r.Inspect(r.name); err != nil && container != nil {
			r.result["changed"] = true
		}
		return err
	}
	job := replace.Job{Trial: r.trial(old != nil), CreateStarts: d.start && r.needsRun()}
	argv := r.argv("create")
	if job.CreateStarts {
		argv = r.argv("run")
	} else if d.start {
		job.Start = r.Start
		job.Check = func(*replace.Container) error { return r.checkPorts(seen.container) }
	}
	newPod, makesPod := strings.CutPrefix(r.args.String("pod"), "new:")
	if makesPod {
		pod, err := inspectPod(r.podman, newPod)
		if err != nil {
			return err
		}
		if makesPod = !pod.Exists(); !makesPod {
			argv[slices.Index(argv, "--pod")+1] = newPod
		}
	}
	job.Create = func() error { return r.runMain(argv...) }
	if old != nil {
		defer r.moveIDFile(old)()
	}
	err := slot.Replace(r, old, job)
	if err != nil && makesPod {
		// Left behind, it would keep its name and its ports from the next try.
		err = errors.Join(err, r.do("pod", "rm", "--force", "--ignore", newPod))
	}
	return err
}

func (r *containerRunner) checkPorts(old gjson.Result) error {
	if os.Geteuid() == 0 || len(r.wanted.Values["publish"]) == 0 {
		return nil
	}
	created, err := inspectContainer(r.podman, r.name)
	if err != nil {
		return err
	}
	return checkRootlessPorts(created, old)
}

// moveIDFile frees the `cidfile`, which Podman 4 will not overwrite and Podman 5 removes along with
// either container. The function that it returns writes the ID of whichever container has won.
func (r *containerRunner) moveIDFile(old *replace.Container) func() {
	path := r.wanted.Last("cidfile")
	if content, err := os.ReadFile(path); err != nil || strings.TrimSpace(string(content)) != old.ID {
		return func() {}
	}
	_ = os.Remove(path)
	return func() {
		if now, _ := r.Inspect(r.name); now != nil {
			if err := os.WriteFile(path, []byte(now.ID), 0o644); err != nil {
				r.call.Warn("Cannot write the cidfile: %v", err)
			}
		}
	}
}

// runMain runs the command whose output the task returns.
func (r *containerRunner) runMain(args ...string) error {
	output, err := r.run(args...)
	r.result["stdout"], r.result["stderr"] = output.Stdout, output.Stderr
	return err
}

func (t *containerTask) writeUnits(plan *module.Plan, seen containerSurvey) error {
	if !seen.container.Exists() || t.state == "absent" {
		return nil
	}
	return writeSystemdUnits(t.call, t.podman, t.args, t.result, plan)
}
