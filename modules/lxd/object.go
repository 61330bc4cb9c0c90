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
	// perMember marks a kind that a cluster defines on each member first, and then creates on all of them.
	perMember bool

	// The functions are optional.

	// exists tells the objects that the server manages from those that it only lists.
	exists func(*lxd.Object) bool
	// satisfies reports whether an object has a setting already, though the server stores it in other words.
	satisfies func(object *lxd.Object, key, wanted string) bool
	// check refuses a change before it begins. old or wanted is nil for an object that is absent.
	check func(t *task, old, wanted *lxd.Object) error
}

// objectOptions holds the options that all such kinds share.
type objectOptions struct {
	serverOptions
	Name, State string
	Description *string
	Config      *value.Dict

	newName string
	// config, devices and members are nil if the task leaves them alone.
	config  settings
	devices devices
	members []string
	// merge adds config and devices to what the object has. Without it they replace that.
	merge bool
	// fixed holds the fields that cannot change once the object exists. An empty one is left to the server.
	fixed lxd.Object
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
			Doc: "Whether the " + kind + " exists. One that is in use is not deleted."},
		{Name: "description", Doc: "The " + kind + "'s description. Unset, it is left alone."},
	}, own...)...)
}

func newNameOption(kind string) option.Option {
	return option.Option{Name: "new_name", Doc: "Renames the " + kind + ". Once that is done, the task applies to the new name."}
}

func mergedConfigOption(more string) option.Option {
	return option.Option{Name: "config", Type: option.Dict,
		Doc: "Settings to hold. Other keys are left alone. Numbers and booleans need no quotes, and a null unsets a key. " + more}
}

func objectReturns(updates string) []module.Return {
	return []module.Return{
		{Name: "old_state", Type: option.Str, Doc: "`present` or `absent`, before the task."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `create`, " + updates + " and `delete`."},
		logsReturn,
	}
}

func (k objectKind) converge(t *task, o *objectOptions) error {
	hideSecrets(t.Call, o.config)
	if k.perMember && t.target != "" && o.State == absent {
		return fmt.Errorf("a %s is deleted from the whole cluster, so target cannot go with state: absent", t.kind)
	}
	return t.runToState(&o.serverOptions, o.State, func() (*converge.Change, error) {
		plan, err := k.plan(t, o)
		return &plan.Change, err
	})
}

// objectPlan is a change, with the object before and after it. Each is nil if the object is absent.
type objectPlan struct {
	converge.Change
	old, wanted *lxd.Object
}

func (k objectKind) objects(t *task) lxd.Collection[lxd.Object] {
	return k.collection(t.client).With("target", t.target)
}

func (k objectKind) plan(t *task, o *objectOptions) (plan objectPlan, err error) {
	objects := k.objects(t)
	old, etag, err := findObject(t, objects, o)
	if err != nil {
		return plan, err
	}
	if old != nil && ((k.exists != nil && !k.exists(old)) || (o.State == present && k.awaitsCreation(t, old))) {
		old = nil
	}
	t.setOldPresence(old != nil)
	var wanted *lxd.Object
	if o.State == present {
		if wanted, err = k.wanted(t, old, o); err != nil {
			return plan, err
		}
	}
	plan.old, plan.wanted = old, wanted
	plan.Diffs = []converge.Diff{{Before: describeObject(old), After: describeObject(wanted)}}
	switch change := &plan.Change; {
	case old == nil && wanted == nil:
	case old == nil:
		t.add(change, "create", func() error { return k.create(t, o, wanted) })
	case wanted == nil && o.newName != "":
		return plan, fmt.Errorf("new_name cannot go with state: absent; leave it out to delete the %s %s", t.kind, t.name)
	case wanted == nil:
		t.add(change, "delete", func() error { return objects.Delete(t.name) })
	default:
		// The update comes first, because the ETag belongs to the old name. Bad settings then also leave the name as it was.
		if !sameObject(old, wanted) {
			t.add(change, k.updateAction, func() error { return objects.Update(old.Name, wanted.Writable(), etag) })
		}
		if wanted.Name != old.Name {
			t.add(change, "rename", func() error { return objects.Rename(old.Name, wanted.Name) })
		}
	}
	if len(plan.Steps) > 0 && k.check != nil {
		err = k.check(t, old, wanted)
	}
	return plan, err
}

func sameObject(a, b *lxd.Object) bool {
	return a.Description == b.Description && maps.Equal(a.Config, b.Config) && sameDevices(a.Devices, b.Devices) &&
		slices.Equal(slices.Sorted(slices.Values(a.Members)), slices.Sorted(slices.Values(b.Members)))
}

// awaitsCreation reports whether a cluster lists the object, but still needs this task's request to create it.
func (k objectKind) awaitsCreation(t *task, object *lxd.Object) bool {
	if t.target != "" {
		return k.perMember && !slices.Contains(object.Locations, t.target)
	}
	return k.perMember && (object.Status == "Pending" || object.Status == "Errored")
}

// create also unsets the keys that the task wants unset, which the server may have filled in.
func (k objectKind) create(t *task, o *objectOptions, wanted *lxd.Object) error {
	objects := k.objects(t)
	err := objects.Create(wanted)
	if err != nil || len(o.config) == len(wanted.Config) {
		return err
	}
	created, etag, err := objects.Get(t.name)
	if err != nil {
		return converge.LeftChanged(err)
	}
	updated := created.Writable()
	updated.Config = only(created.Config, func(key string) bool {
		text, named := o.config[key]
		return !named || text != "" || (k.satisfies != nil && k.satisfies(created, key, text))
	})
	if len(updated.Config) == len(created.Config) {
		return nil
	}
	return converge.LeftChanged(objects.Update(t.name, updated, etag))
}

// findObject returns the task's object, which has its new name already if an earlier run renamed it.
func findObject(t *task, objects lxd.Collection[lxd.Object], o *objectOptions) (*lxd.Object, string, error) {
	old, etag, err := lookUp(t, objects, t.name)
	if err != nil || o.newName == "" || o.newName == t.name || o.State == absent {
		return old, etag, err
	}
	renamed, renamedETag, err := lookUp(t, objects, o.newName)
	switch {
	case err != nil:
		return nil, "", err
	case old == nil && renamed == nil:
		return nil, "", fmt.Errorf("cannot rename the %s %s to %s: neither exists; leave new_name out to create it", t.kind, t.name, o.newName)
	case old != nil && renamed != nil:
		return nil, "", fmt.Errorf("cannot rename the %s %s to %s: both exist", t.kind, t.name, o.newName)
	case old == nil:
		return renamed, renamedETag, nil
	}
	return old, etag, nil
}

// wanted returns the object with the task's options applied to it. old may be nil.
func (k objectKind) wanted(t *task, old *lxd.Object, o *objectOptions) (*lxd.Object, error) {
	object, config := o.fixed, maps.Clone(o.config)
	object.Name = t.name
	if old != nil {
		object = *old
		for _, field := range [][3]string{
			{"type", old.Type, o.fixed.Type}, {"driver", old.Driver, o.fixed.Driver}, {"content_type", old.ContentType, o.fixed.ContentType},
		} {
			if field[2] != "" && field[1] != field[2] {
				return nil, t.cannotChange(field[0], field[1], field[2])
			}
		}
		if k.satisfies != nil {
			maps.DeleteFunc(config, func(key, text string) bool { return k.satisfies(old, key, text) })
		}
	}
	object.Name = cmp.Or(o.newName, object.Name)
	if o.Description != nil {
		object.Description = *o.Description
	}
	if config != nil {
		kept := only(object.Config, func(key string) bool {
			return o.merge || slices.ContainsFunc(k.serverPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
		object.Config = overlay(kept, config)
	}
	if o.devices != nil {
		if !o.merge {
			object.Devices = nil
		}
		object.Devices = overlayDevices(object.Devices, o.devices)
	}
	if o.members != nil {
		object.Members = o.members
	}
	return &object, nil
}

func (t *task) cannotChange(what, from, to string) error {
	return fmt.Errorf("the %s of the %s %s is %s, and cannot be changed to %s in place. It was left as it is: "+
		"use another name, or remove it first with state: absent", what, t.kind, t.name, from, to)
}

// refuseIfUsed refuses to delete an object that has users, and names them.
func (t *task) refuseIfUsed(object *lxd.Object) error {
	const mostNamed = 20
	users := object.Users()
	if len(users) > mostNamed {
		users = append(users[:mostNamed], fmt.Sprintf("and %d more", len(users)-mostNamed))
	}
	if len(users) == 0 {
		return nil
	}
	return fmt.Errorf("the %s %s is in use, and was not deleted. It is used by: %s", t.kind, t.name, strings.Join(users, ", "))
}

func describeObject(object *lxd.Object) map[string]any {
	if object == nil {
		return map[string]any{"state": absent}
	}
	shown := map[string]any{"state": present, "name": object.Name, "description": object.Description, "config": masked(object.Config)}
	for key, text := range overlay(nil, settings{"type": object.Type, "driver": object.Driver, "content_type": object.ContentType}) {
		shown[key] = text
	}
	if len(object.Devices) > 0 {
		shown["devices"] = object.Devices
	}
	if len(object.Members) > 0 {
		shown["members"] = object.Members
	}
	return shown
}
