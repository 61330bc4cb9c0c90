package lxd

import (
	"cmp"
	"fmt"
	"time"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

const (
	restored = "restored"
	never    = "never"
)

// Snapshot is lxd_snapshot.
var Snapshot = &module.Module{
	Name:    "lxd_snapshot",
	Group:   "lxd",
	Summary: "Take, restore and delete snapshots of LXD and Incus instances",
	Description: []string{
		"Takes a snapshot of an instance, unless it has one of that name. A snapshot that exists is never taken anew.",
		"`state: restored` puts the instance's files and settings back as they were in the snapshot, and is always a change. " +
			"An instance that runs is stopped for that, and started again. Custom volumes are no part of a snapshot.",
	},
	Options: withServerOptions(
		option.Option{Name: "instance", Required: true, Doc: "The instance's name, as `NAME` or `REMOTE:NAME`."},
		option.Option{Name: "name", Required: true, Doc: "The snapshot's name."},
		option.Option{Name: "state", Default: present, Choices: []string{present, absent, restored}, Doc: "What to do with the snapshot."},
		option.Option{Name: "expires_at", Doc: "When the server deletes the snapshot: a time such as `2040-01-31T12:00:00Z`, a date, or `never`. " +
			"A time with no zone is in UTC. Unset, a new snapshot follows the instance's `snapshots.expiry`."},
		projectOption,
		targetOption("The cluster member that the instance must be on. The task fails if it is on another."),
	),
	Examples: `- name: Take a snapshot before an upgrade
  gopack.core.lxd_snapshot:
    instance: hostb:web
    name: before-upgrade

- name: Go back to it
  gopack.core.lxd_snapshot:
    instance: hostb:web
    name: before-upgrade
    state: restored
`,
	Returns: objectReturns("`update`, `restore`"),
	Logic: module.Converges(func(call *module.Call, o *snapshotOptions) error {
		t := &snapshotTask{task: newInstanceTask(call, o.Instance, o.Project), options: o}
		t.target = o.Target
		return t.runToState(&o.serverOptions, o.State, t.plan)
	}),
}

type snapshotOptions struct {
	serverOptions
	Instance, Name, State, ExpiresAt, Project, Target string

	// expiry is nil if the task leaves it alone. The zero time means never.
	expiry *time.Time
}

// Validate reads the time.
func (o *snapshotOptions) Validate() error {
	if lxd.CheckName(o.Name) != nil {
		return fmt.Errorf("%q cannot name a snapshot: give its name alone, with no slash", o.Name)
	}
	switch o.ExpiresAt {
	case "":
		return nil
	case never:
		o.expiry = &time.Time{}
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if parsed, err := time.Parse(layout, o.ExpiresAt); err == nil {
			o.expiry = new(parsed.Truncate(time.Second))
			return nil
		}
	}
	return fmt.Errorf("expires_at is %q, which is not a time such as 2040-01-31T12:00:00Z, a date, or never", o.ExpiresAt)
}

// snapshotTask is one run of lxd_snapshot. The task's own name is the instance's.
type snapshotTask struct {
	*task
	options *snapshotOptions
}

func (t *snapshotTask) plan() (*converge.Change, error) {
	o, snapshots := t.options, t.client.Snapshots(t.name)
	title := t.name + "/" + o.Name
	instance, instanceETag, err := t.instanceOnTarget(t.name)
	if err != nil {
		return nil, err
	}
	old, etag, err := lookUp(t.task, snapshots, o.Name)
	if err != nil {
		return nil, err
	}
	t.setOldPresence(old != nil)
	before, after := map[string]any{"state": absent}, map[string]any{"state": o.State}
	if old != nil {
		before = map[string]any{"state": present, "name": title, "expires_at": describeExpiry(old.ExpiresAt)}
		after["expires_at"] = before["expires_at"]
	}
	after["name"] = title
	if o.expiry != nil {
		after["expires_at"] = describeExpiry(*o.expiry)
	}
	change := &converge.Change{}
	add := func(action string, request func() error) {
		t.add(change, action, func() error {
			if err := request(); err != nil {
				return fmt.Errorf("the snapshot %s: %w", title, err)
			}
			return nil
		})
	}
	switch newExpiry := before["expires_at"] != after["expires_at"] && o.expiry != nil; {
	case o.State == absent:
		after = map[string]any{"state": absent}
		if old != nil {
			add("delete", func() error { return snapshots.Delete(o.Name) })
		}
	case old == nil && o.State == restored:
		_, _, reason := snapshots.Get(o.Name)
		return nil, fmt.Errorf("cannot restore the snapshot %s: %w", title, cmp.Or(reason, converge.ErrStale))
	case newExpiry && !o.expiry.IsZero() && o.expiry.Before(t.Host.Now()):
		return nil, fmt.Errorf("expires_at %s has passed, so the server would delete the snapshot %s at once", o.ExpiresAt, title)
	case old == nil:
		if instance == nil {
			err = t.missingForNow("cannot take the snapshot %s: there is no instance %s", title, t.name)
		}
		add("create", func() error { return snapshots.Create(api.InstanceSnapshotsPost{Name: o.Name, ExpiresAt: o.expiry}) })
	case newExpiry:
		add("update", func() error { return snapshots.Update(o.Name, api.InstanceSnapshotPut{ExpiresAt: *o.expiry}, etag) })
	}
	if o.State == restored {
		t.Warn("Restoring the snapshot %s discards what the instance has written since %s.", title, old.CreatedAt.UTC().Format(time.RFC3339))
		add("restore", func() error {
			return t.client.Instances().Update(t.name, api.InstancePut{Restore: o.Name}, instanceETag)
		})
	}
	if len(change.Steps) > 0 && !t.waited {
		change.Steps = append([]converge.Step{{Effect: converge.Passive, Do: t.waitAndPlanAgain}}, change.Steps...)
	}
	change.Diffs = []converge.Diff{{Before: before, After: after}}
	return change, err
}

func describeExpiry(expiry time.Time) string {
	if expiry.Unix() <= 0 {
		return never
	}
	return expiry.UTC().Format(time.RFC3339)
}

// instanceOnTarget looks an instance up, and fails if the task names another cluster member than the one that it is on.
func (t *task) instanceOnTarget(name string) (*api.Instance, string, error) {
	instance, etag, err := lookUp(t, t.client.Instances(), name)
	if instance != nil && t.target != "" && instance.Location != t.target {
		err = fmt.Errorf("the instance %s is on the cluster member %s, and target is %s", name, instance.Location, t.target)
	}
	return instance, etag, err
}

// missingForNow is the error for something that the task needs. In check mode it is a warning, since an earlier task may make that.
func (t *task) missingForNow(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if !t.Check {
		return err
	}
	t.Warn("Unless an earlier task sees to it, this one will fail: %v.", err)
	return nil
}
