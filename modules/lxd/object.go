package lxd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/converge"
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// objectKind describes one kind of object that has a name, a description, settings and an ETag, such as profiles.
type objectKind struct {
	collection func(*lxd.Client) lxd.Collection[lxd.Object]
	// updateAction is what the result's `actions` calls an update.
	updateAction string
	// serverPrefixes begin the keys that the server fills in. Those are kept when `config` replaces the others.
	serverPrefixes []string
}

// objectOptions holds the options that all such kinds share.
type objectOptions struct {
	serverOptions
	State, NewName string
	Description    *string
	Config         *value.Dict

	// config and devices are nil if the task leaves them alone.
	config  settings
	devices devices
	// merge adds config and devices to what the object has. Without it they replace that.
	merge bool
}

// Validate converts the settings.
func (o *objectOptions) Validate() (err error) {
	if o.State == present {
		o.config, err = readSettings("config", o.Config)
	}
	return err
}

func objectTable(kind string, own ...option.Option) option.Table {
	return withServerOptions(append([]option.Option{
		{Name: "name", Required: true, Doc: "The " + kind + "'s name, as `NAME` or `REMOTE:NAME`."},
		{Name: "state", Default: present, Choices: []string{present, absent},
			Doc: "Whether the " + kind + " exists. LXD does not delete one that is in use."},
		{Name: "new_name", Doc: "Renames the " + kind + ". Once that is done, the task applies to the new name."},
		{Name: "description", Doc: "The " + kind + "'s description. Unset, it is left alone."},
	}, own...)...)
}

func objectReturns(update string) []module.Return {
	return []module.Return{
		{Name: "old_state", Type: option.Str, Doc: "`present` or `absent`, before the task."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `create`, `rename`, `" + update + "` and `delete`."},
		logsReturn,
	}
}

func (k objectKind) converge(t *task, o *objectOptions) error {
	return t.runToState(&o.serverOptions, o.State, func() (*converge.Change, error) { return k.plan(t, o) })
}

func (k objectKind) plan(t *task, o *objectOptions) (*converge.Change, error) {
	objects := k.collection(t.client)
	old, etag, err := findObject(t, objects, o)
	if err != nil {
		return nil, err
	}
	if old == nil {
		t.setOldState(absent)
	} else {
		t.setOldState(present)
	}
	var wanted *lxd.Object
	if o.State == present {
		wanted = k.wanted(*cmp.Or(old, &lxd.Object{Name: t.name}), o)
	}
	change := &converge.Change{Diffs: []converge.Diff{{Before: describeObject(old), After: describeObject(wanted)}}}
	switch {
	case old == nil && wanted == nil:
	case old == nil:
		t.add(change, "create", func() error { return objects.Create(wanted) })
	case wanted == nil && o.NewName != "":
		return nil, fmt.Errorf("new_name cannot go with state: absent; leave it out to delete the %s %s", t.kind, t.name)
	case wanted == nil:
		t.add(change, "delete", func() error { return objects.Delete(t.name) })
	default:
		// The update comes first, because the ETag belongs to the old name. Bad settings then also leave the name as it was.
		if wanted.Description != old.Description || !maps.Equal(wanted.Config, old.Config) || !sameDevices(wanted.Devices, old.Devices) {
			t.add(change, k.updateAction, func() error { return objects.Update(old.Name, wanted, etag) })
		}
		if wanted.Name != old.Name {
			t.add(change, "rename", func() error { return objects.Rename(old.Name, wanted.Name) })
		}
	}
	return change, nil
}

// findObject returns the task's object, which has its new name already if an earlier run renamed it.
func findObject(t *task, objects lxd.Collection[lxd.Object], o *objectOptions) (*lxd.Object, string, error) {
	old, etag, err := lookUp(t, objects, t.name)
	if err != nil || o.NewName == "" || o.NewName == t.name || o.State == absent {
		return old, etag, err
	}
	renamed, renamedETag, err := lookUp(t, objects, o.NewName)
	switch {
	case err != nil:
		return nil, "", err
	case old == nil && renamed == nil:
		return nil, "", fmt.Errorf("cannot rename the %s %s to %s: neither exists; leave new_name out to create it", t.kind, t.name, o.NewName)
	case old != nil && renamed != nil:
		return nil, "", fmt.Errorf("cannot rename the %s %s to %s: both exist", t.kind, t.name, o.NewName)
	case old == nil:
		return renamed, renamedETag, nil
	}
	return old, etag, nil
}

// wanted returns the object with the task's options applied to it.
func (k objectKind) wanted(object lxd.Object, o *objectOptions) *lxd.Object {
	object.Name = cmp.Or(o.NewName, object.Name)
	if o.Description != nil {
		object.Description = *o.Description
	}
	if o.config != nil {
		kept := only(object.Config, func(key string) bool {
			return o.merge || slices.ContainsFunc(k.serverPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
		object.Config = overlay(kept, o.config)
	}
	if o.devices != nil {
		if !o.merge {
			object.Devices = nil
		}
		object.Devices = overlayDevices(object.Devices, o.devices)
	}
	return &object
}

func describeObject(object *lxd.Object) map[string]any {
	if object == nil {
		return map[string]any{"state": absent}
	}
	shown := map[string]any{"state": present, "name": object.Name, "description": object.Description, "config": overlay(object.Config, nil)}
	if len(object.Devices) > 0 {
		shown["devices"] = object.Devices
	}
	return shown
}
