package container

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/podman"
	"gopack/modules/podman/common"
	"gopack/modules/podman/versions"
	"gopack/modules/podman/workload"
)

// action is the one thing to do to a container. Its value is the word for `actions`.
type action string

const (
	leave   action = ""
	create  action = "created"
	replace action = "recreated"
	start   action = "started"
	restart action = "restarted"
	stop    action = "stopped"
	remove  action = "deleted"
)

// decision is what a task has to do, together with the observation that it comes from.
type decision struct {
	observation
	// interrupted is a replacement that no journal knows. If it is set, nothing else has been decided.
	interrupted *converge.Undo
	// pull reports that the image has to be pulled first. That may change the rest of the decision.
	pull   bool
	action action
	// startNew reports that the new container is to run.
	startNew    bool
	differences converge.Differences
	// dependents are the containers that a replacement removes with the old one.
	dependents []*podman.Container
}

func (d *decision) reason() string { return cmp.Or(d.differences.Reason(), workload.RecreateReason) }

func (t *task) decide(seen observation) (*decision, error) {
	d := &decision{observation: seen, interrupted: t.replacer(true).Interrupted(common.LockScope, describe(seen.backup))}
	if d.interrupted != nil {
		return d, nil
	}
	if err := t.chooseAction(d); err != nil {
		return nil, err
	}
	if d.pull = t.needsPull(d); d.pull {
		return d, versions.CheckCommand(t.client, t.pullArgs(), flagTable)
	}
	return d, nil
}

func (t *task) chooseAction(d *decision) error {
	old := d.container
	switch {
	case t.State == "absent" && old == nil:
	case t.State == "absent" && old.IsUp() && !t.ForceDelete:
		return fmt.Errorf("the container %s runs, and force_delete is false: stop it first", t.Name)
	case t.State == "absent":
		d.action = remove
		return checkSeconds("delete_time", t.DeleteTime)
	case old == nil && t.wanted == nil:
		return fmt.Errorf("the container %s does not exist, and cannot be created without `image`", t.Name)
	case old == nil:
		d.action, d.startNew = create, t.wantsRunning()
		return t.checkCreatable()
	case t.chooseReplacement(d):
		if err := t.checkCreatable(); err != nil {
			return err
		}
		return t.checkReplacementIsSafe(d)
	case t.State == "stopped" && old.IsUp():
		d.action = stop
	case t.State == "stopped":
	case t.ForceRestart && old.State.Running:
		d.action = restart
	case !old.State.Running && (t.ForceRestart || t.wantsRunning()):
		d.action = start
	}
	return nil
}

func (t *task) checkCreatable() error {
	return cmp.Or(common.CheckNoByteOrderMark(t.entryFiles()...), versions.CheckWorkload(t.client, t.wanted, flagTable))
}

func (t *task) entryFiles() []string {
	return slices.Concat(t.wanted.Values["env-file"], t.wanted.Values["label-file"])
}

// chooseReplacement reports whether the container has to be replaced, and if so fills in the decision.
// A task that only stops or restarts a container often gives no more than the image, so it replaces nothing.
func (t *task) chooseReplacement(d *decision) bool {
	if t.wanted == nil {
		if t.State != "stopped" && (t.Recreate || t.describesContainer()) {
			t.call.Warn("The task gives no `image`, so the container %s was not compared with its other options, and is not replaced.", t.Name)
		}
		return false
	}
	if t.State == "stopped" && (!t.Recreate || t.call.AsPeer) {
		return false
	}
	differences := t.differences(d.observation)
	if !t.Recreate && t.ForceRestart && !t.describesContainer() &&
		slices.ContainsFunc(differences.Options(), func(option string) bool { return option != "image" }) {
		t.call.Warn("The container %s has settings that this task does not give (%s), so it is only restarted. Add `recreate: true` to replace it.",
			t.Name, strings.Join(differences.Options(), ", "))
		return false
	}
	if len(differences) == 0 && !t.Recreate {
		return false
	}
	d.action, d.differences = replace, differences
	d.startNew = t.wantsRunning() || t.State != "stopped" && (d.container.IsUp() || t.ForceRestart)
	return true
}

// checkReplacementIsSafe refuses a replacement that could lose more than the old container, unless the task allows that.
func (t *task) checkReplacementIsSafe(d *decision) error {
	old := d.container
	if old.Name != t.Name {
		return fmt.Errorf("%s is the ID of the container %s, which has to be replaced (%s): give its name", t.Name, old.Name, d.reason())
	}
	if old.HostConfig.AutoRemove && old.IsUp() && recipeOf(old) == nil && !t.Recreate {
		return fmt.Errorf("the container %s has to be replaced (%s), but it removes itself when it stops and the command that made it is not known, "+
			"so it could not be brought back. Nothing was changed. Set `recreate: true` to go ahead", t.Name, d.reason())
	}
	var dependents []string
	var err error
	d.dependents, err = t.dependentsOf(old.ID)
	for _, dependent := range d.dependents {
		dependents = append(dependents, dependent.Name)
	}
	slices.Sort(dependents)
	if dependents = workload.Without(dependents, t.removedEarlier); err != nil || len(dependents) == 0 {
		return err
	}
	if !t.mayRemoveDependents() {
		return fmt.Errorf("the container %s has to be replaced (%s), which would remove the containers that depend on it: %s. "+
			"Nothing was changed. Remove those first, or set `recreate: true`", t.Name, d.reason(), strings.Join(dependents, ", "))
	}
	t.call.Warn("Replacing the container %s removes the containers that depend on it: %s.", t.Name, strings.Join(dependents, ", "))
	return nil
}

// dependentsOf believes an earlier item's list if that has none. Otherwise it looks again, since some may be gone by now.
func (t *task) dependentsOf(id string) ([]*podman.Container, error) {
	known := cmp.Or(t.dependencies, new(podman.Dependencies))
	if *known != nil && len(known.Of(id)) == 0 {
		return nil, nil
	}
	all, err := t.client.Containers()
	*known = podman.Dependencies{}
	known.Add(all...)
	return known.Of(id), err
}
