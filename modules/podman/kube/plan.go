package kube

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/internal/host/safefile"
	"gopack/modules/podman/common"
)

func (t *task) plan() (*converge.Change, error) {
	builds, err := t.planBuilds()
	if err != nil || len(builds) > 0 {
		return &converge.Change{Steps: builds, Then: t.planPods}, err
	}
	return t.planPods()
}

// rollout is the part of the YAML that has to be played.
type rollout struct {
	// workloads holds those whose pods are missing or are replaced, and others the Secrets and claims to make.
	workloads []*running
	others    Manifest
	backup    backup
}

func (t *task) planPods() (*converge.Change, error) {
	all, err := t.observe(t.manifest.where((*object).isWorkload))
	if err != nil {
		return nil, err
	}
	var images []string
	for _, r := range all {
		for _, c := range r.containers {
			images = append(images, c.ImageName)
		}
	}
	imageIDs, err := t.client.ImageIDs(slices.DeleteFunc(images, func(name string) bool { return name == "" })...)
	if err != nil {
		return nil, err
	}
	change, work := &converge.Change{}, &rollout{}
	if err := t.planOthers(change, work); err != nil {
		return nil, err
	}
	var later []converge.Step
	for _, r := range all {
		diffs := []converge.Diff{t.yamlDiff(r.Kind+" "+r.name(), "", t.wantedRecord(r.object).YAML)}
		if len(r.pods) > 0 {
			diffs = t.compare(r, imageIDs)
		}
		newSecret := slices.ContainsFunc(t.manifest.usedBy(r.object, "Secret"), func(secret *object) bool { return slices.Contains(work.others, secret) })
		switch owner := r.foreignOwner(); {
		case owner != "" && !t.Recreate && t.call.AsPeer:
			t.call.Warn("The pod %s %s, and was left as it is.", r.pods[0].Name, owner)
		case owner != "" && !t.Recreate:
			return nil, fmt.Errorf("the pod %s exists and %s; nothing was changed. Remove it, or set `recreate: true` for one run", r.pods[0].Name, owner)
		case len(diffs) > 0 || t.Recreate || (r.record == nil && newSecret):
			change.Diffs, work.workloads = append(change.Diffs, diffs...), append(work.workloads, r)
			if err := t.save(&work.backup, r, imageIDs); err != nil {
				return nil, err
			}
		default:
			later = append(later, t.planKept(r)...)
		}
	}
	change.Steps = t.steps(work)
	// These come after the rollout has ended, because they are not undone with it.
	change.Then = func() (*converge.Change, error) { return &converge.Change{Steps: later}, nil }
	return change, nil
}

// planOthers finds the Secrets that differ and the claims that have no volume.
func (t *task) planOthers(change *converge.Change, work *rollout) error {
	stored, err := t.readSecrets()
	if err != nil {
		return err
	}
	for i, secret := range t.manifest.ofKind("Secret") {
		if !stored[i].holds(secret) {
			work.others, work.backup.Secrets = append(work.others, secret), append(work.backup.Secrets, stored[i])
			header := "Secret " + secret.name()
			diff := converge.Diff{Before: "", After: "(the new data is not shown)\n", BeforeHeader: header, AfterHeader: header}
			if stored[i].Exists {
				diff.Before = "(the old data is not shown)\n"
			}
			change.Diffs = append(change.Diffs, diff)
		}
	}
	claims := t.manifest.ofKind("PersistentVolumeClaim")
	if len(claims) == 0 {
		return nil
	}
	volumes, err := t.client.Names("volume")
	for _, claim := range claims {
		if !slices.Contains(volumes, claim.name()) {
			work.others = append(work.others, claim)
			change.Diffs = append(change.Diffs, t.yamlDiff(claim.Kind+" "+claim.name(), "", claim.canonical))
		}
	}
	return err
}

// planKept plans for pods that stay.
func (t *task) planKept(r *running) (steps []converge.Step) {
	if r.record == nil {
		steps = append(steps, converge.Step{Effect: converge.Passive, Do: func() error {
			t.call.Warn("The pod %s was made by another tool. Its images, commands, variables and ports match the YAML, so it counts as made from it. "+
				"If anything else differs, set `recreate: true` for one run.", r.pods[0].Name)
			t.writeRecord(r.podName(), t.wantedRecord(r.object), r.podIDs())
			return nil
		}})
	}
	for _, pod := range r.pods {
		if t.State == "started" && slices.ContainsFunc(r.members(), func(c *podman.Container) bool { return c.Pod == pod.ID && needsStart(c) }) {
			steps = append(steps, common.Step(t.client, "", "pod", "start", "--", pod.Name))
		}
	}
	return steps
}

func (t *task) steps(work *rollout) (steps []converge.Step) {
	if len(work.workloads)+len(work.others) == 0 {
		return nil
	}
	var workloads Manifest
	var documents []string
	start := t.State == "started"
	for _, r := range work.workloads {
		workloads, steps = append(workloads, r.object), append(steps, t.removalSteps(r.pods)...)
	}
	replaces := len(steps) > 0
	for _, o := range workloads {
		// When pods are replaced, pullSteps has got every image by then.
		documents = append(documents, o.neverPulling(func(image string) bool { return replaces || slices.Contains(t.built, image) }))
	}
	for _, o := range slices.Concat(work.others, t.manifest.ofKind("ConfigMap")) {
		documents = append(documents, o.canonical)
	}
	args := slices.Concat([]string{"kube", "play", "--start=" + strconv.FormatBool(start), "--build=false"}, t.podFlags(), t.registryFlags(), []string{"-"})
	steps = append(steps, converge.Step{Commands: []string{t.client.Line(args...)}, Do: func() error {
		if err := t.transfer(args, strings.Join(documents, "---\n")); err != nil {
			return fmt.Errorf("cannot play %s: %w", t.source(), err)
		}
		made, err := t.observe(workloads)
		// The peer does not look at new pods. We do under its name too, if there are former pods to go back to.
		if err == nil && start && (replaces || !t.call.AsPeer) {
			made, err = t.watch(made)
		}
		for i := 0; err == nil && i < len(made); i++ {
			t.writeRecord(made[i].podName(), t.wantedRecord(made[i].object), made[i].podIDs())
		}
		return err
	}})
	steps[0].Undo = t.undoer().Saving(&work.backup)
	if replaces {
		steps = append(t.pullSteps(workloads), steps...)
	}
	return steps
}

// removalSteps let the containers end in their own time first.
func (t *task) removalSteps(pods []*podman.Pod) (steps []converge.Step) {
	for _, pod := range pods {
		if pod.Has("running") {
			steps = append(steps, common.Step(t.client, "", "pod", "stop", "--", pod.Name))
		}
		steps = append(steps, common.Step(t.client, "", "pod", "rm", "--force", "--", pod.Name))
	}
	return steps
}

// watch fails unless the new containers stay up and become healthy.
func (t *task) watch(made []*running) (_ []*running, err error) {
	var workloads Manifest
	for _, r := range made {
		workloads = append(workloads, r.object)
	}
	if len(made) > 0 && t.SettleTime > 0 {
		t.host.Sleep(t.SettleTime)
		made, err = t.observe(workloads)
	}
	for _, r := range made {
		for _, c := range r.members() {
			var fault string
			switch {
			case err != nil:
			case !c.IsUp() && c.State.ExitCode != 0:
				fault = fmt.Sprintf("exited with status %d", c.State.ExitCode)
			case c.RestartCount > 0:
				fault = "keeps ending and being restarted"
			case needsStart(c):
				fault = "does not run"
			case c.IsUp():
				c, fault, err = t.client.AwaitHealth(c, t.HealthyWaitTimeout)
			}
			if fault == "" {
				continue
			}
			if output := t.client.LastWords(c); output != "" {
				fault += ". Its output:\n" + output
			}
			return nil, fmt.Errorf("the container %s of %s %s", c.Name, t.source(), fault)
		}
	}
	return made, err
}

func (t *task) writeRecord(pod string, r record, podIDs []string) {
	r.Pods = podIDs
	// Nothing in a record can fail to encode.
	content, _ := json.Marshal(r)
	path, err := t.recordPath(pod)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(filepath.Dir(path)), 0o755)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = safefile.Write(path, content, 0o600)
	}
	if err != nil {
		t.call.Warn("What the pod %s was made from cannot be recorded, so some changes of its YAML will go unseen: %v", pod, err)
	}
}

func (t *task) removeRecord(pod string) {
	if path, err := t.recordPath(pod); err == nil {
		safefile.SweepPending(path)
		_ = os.Remove(path)
	}
}

func (t *task) planRemoval() (*converge.Change, error) {
	all, err := t.observe(t.manifest.where((*object).isWorkload))
	if err != nil {
		return nil, err
	}
	change := &converge.Change{}
	for _, r := range all {
		t.warnOfLostData(r)
		for _, pod := range r.pods {
			change.Differences.Add("pod "+pod.Name, "present", "absent")
		}
		change.Steps = append(append(change.Steps, t.removalSteps(r.pods)...), converge.Step{Effect: converge.Passive, Do: func() error {
			t.removeRecord(r.podName())
			return nil
		}})
	}
	for _, secret := range t.manifest.ofKind("Secret") {
		found, err := podman.Inspect[podman.Secret](t.client, "secret", secret.name())
		if err != nil {
			return nil, err
		} else if found != nil && found.Spec.Name == secret.name() {
			change.Differences.Add("secret "+secret.name(), "present", "absent")
			change.Steps = append(change.Steps, common.Step(t.client, "", "secret", "rm", "--", secret.name()))
		}
	}
	return change, nil
}
