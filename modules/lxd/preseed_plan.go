package lxd

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
)

// preseedTask is one run of lxd_server.
type preseedTask struct {
	*task
	seed          *preseed
	updateSecrets bool
	// done holds the parts that this run has applied, in order.
	done []*part
}

// part is the change that one entry of a preseed needs.
type part struct {
	action   string
	diff     converge.Diff
	do, undo func() error
}

// partPlan returns nil if its entry needs no change.
type partPlan func() (*part, error)

// partPlans puts each entry after those that it may refer to.
func (t *preseedTask) partPlans() (plans []partPlan) {
	add := func(name string, kind objectKind, entries ...seedObject) {
		for _, entry := range entries {
			plans = append(plans, func() (*part, error) { return t.planObject(name, kind, entry) })
		}
	}
	// A project may name the default project's networks, and its own networks need the project.
	var shared, own []seedObject
	for _, network := range t.seed.Networks {
		if cmp.Or(network.Project, t.client.Project, "default") == "default" {
			shared = append(shared, network)
		} else {
			own = append(own, network)
		}
	}
	if len(t.seed.Config) > 0 {
		plans = append(plans, t.planServerConfig)
	}
	add("storage pool", poolKind, t.seed.StoragePools...)
	add("network", networkKind, shared...)
	add("project", projectKind, t.seed.Projects...)
	add("network", networkKind, own...)
	for _, volume := range t.seed.StorageVolumes {
		volume.Type = "custom"
		add("volume", volumeKind(volume.Pool), volume)
	}
	add("profile", profileKind, t.seed.Profiles...)
	for _, certificate := range t.seed.Certificates {
		plans = append(plans, func() (*part, error) { return t.planCertificate(certificate) })
	}
	plans = append(plans, t.planCluster)
	add("cluster group", objectKind{collection: (*lxd.Client).ClusterGroups, updateAction: "update"}, t.seed.ClusterGroups...)
	return plans
}

func (t *preseedTask) plan() (*converge.Change, error) {
	change := &converge.Change{}
	for _, plan := range t.partPlans() {
		p, err := plan()
		if err != nil {
			return nil, err
		}
		if p != nil {
			change.Add(p.action, func() error { return t.apply(plan) })
			change.Diffs = append(change.Diffs, p.diff)
		}
	}
	if len(change.Steps) > 1 {
		change.Steps[0].Undo = t.undoer().Saving(struct{}{})
	}
	return change, nil
}

// apply plans a part anew, because the parts before it may have changed what it finds. A new project brings a profile, for example.
func (t *preseedTask) apply(plan partPlan) error {
	for attempt := 1; ; attempt++ {
		p, err := plan()
		if err != nil || p == nil {
			return cmp.Or(err, converge.ErrUnchanged)
		}
		if err = p.do(); err == nil {
			t.done = append(t.done, p)
		}
		if !lxd.IsStale(err) || attempt == mostAttempts {
			return err
		}
	}
}

// undoer takes back what this run has applied. A killed run's parts are kept: by the next run, a new volume may hold data.
func (t *preseedTask) undoer() converge.Undoer[struct{}] {
	return converge.Undoer[struct{}]{Kind: "lxd-preseed", Worked: keepAfterKill[struct{}], Undo: func(struct{}) (string, error) {
		done := t.done
		t.done = nil
		var kept error
		for _, p := range slices.Backward(done) {
			if err := p.undo(); err != nil {
				kept = errors.Join(kept, fmt.Errorf("%q was not taken back: %w", p.action, err))
			}
		}
		if kept != nil || len(done) == 0 {
			return "", converge.LeftChanged(kept)
		}
		return "What the task had changed before that has been taken back", nil
	}}
}

func (t *preseedTask) planObject(name string, kind objectKind, entry seedObject) (*part, error) {
	own := &task{Call: t.Call, kind: name, name: entry.Name, client: t.client.InProject(entry.Project)}
	plan, err := kind.plan(own, entry.options())
	if err != nil || len(plan.Steps) == 0 {
		return nil, err
	}
	title := name + " " + entry.Name
	if project := cmp.Or(entry.Project, "default"); project != "default" {
		title += " in the project " + project
	}
	p := &part{action: "update " + title, diff: plan.Diffs[0], do: plan.Steps[0].Do}
	p.diff.BeforeHeader, p.diff.AfterHeader = title, title
	// A default profile comes with its project, so it is never created by itself.
	if plan.old == nil && (name != "profile" || entry.Name != "default") {
		p.action = "create " + title
	}
	objects := kind.objects(own)
	p.undo = func() error {
		if plan.old != nil {
			return takeBackUpdate(objects, plan.old, plan.wanted)
		}
		if plan.wanted.Driver != "" && plan.wanted.Config["source"] != "" {
			return errors.New("deleting the pool would also destroy its source")
		}
		return objects.Delete(entry.Name)
	}
	return p, nil
}

func takeBackUpdate(objects lxd.Collection[lxd.Object], before, after *lxd.Object) error {
	present, etag, err := objects.Get(before.Name)
	if err != nil {
		return err
	}
	former := present.Writable()
	// An address of `auto` has become a real one by now, and is ours to take back all the same.
	applied := maps.Clone(after.Config)
	for key, text := range applied {
		if text == "auto" {
			applied[key] = present.Config[key]
		}
	}
	former.Config = takeBack(present.Config, before.Config, applied, sameText)
	former.Devices = takeBack(present.Devices, before.Devices, after.Devices, maps.Equal)
	if present.Description == after.Description {
		former.Description = before.Description
	}
	former.Members = before.Members
	return objects.Update(before.Name, former, etag)
}
