package lxd

import (
	"fmt"
	"maps"
	"net/http"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
)

// definition is a profile or a project, which differ little. A project has no devices.
type definition struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Config      settings `json:"config"`
	Devices     devices  `json:"devices,omitempty"`
}

// definitionKind is what sets profiles and projects apart.
type definitionKind struct {
	// path returns the API's path of the collection, or with a name that of its member.
	path func(t *task, name ...string) string
	// merge is the option that turns replacing into merging, and update the action that does either.
	merge, update string
	hasDevices    bool
	// keptPrefix, unless empty, begins keys that LXD fills in itself, and that therefore survive replacing.
	keptPrefix string
}

func definitionOptions(kind string, own ...option.Option) option.Table {
	return withServerOptions(append([]option.Option{
		{Name: "name", Required: true, Doc: "The " + kind + "'s name, as `NAME` or `REMOTE:NAME`."},
		{Name: "state", Default: "present", Choices: []string{"present", "absent"},
			Doc: "Whether the " + kind + " exists. LXD does not delete one that is in use."},
		{Name: "new_name", Doc: "Renames the " + kind + ". Once that is done, the task applies to the new name."},
		{Name: "description", Doc: "The " + kind + "'s description. Unset, it is left alone."},
	}, own...)...)
}

func definitionReturns(update string) []module.Return {
	return []module.Return{
		{Name: "old_state", Type: option.Str, Doc: "`present` or `absent`, before the task."},
		{Name: "actions", Type: option.List, Doc: "What was done, of `create`, `rename`, `" + update + "` and `delete`."},
		logsReturn,
	}
}

func (k definitionKind) observe(t *task) (*change, error) {
	present, newName := t.Args.String("state") == "present", t.Args.String("new_name")
	old, etag, err := lookUp[definition](t, k.path(t, t.name))
	if err != nil {
		return nil, err
	}
	if newName != "" && newName != t.name && present {
		renamed, renamedTag, err := lookUp[definition](t, k.path(t, newName))
		switch {
		case err != nil:
			return nil, err
		case old == nil && renamed == nil:
			return nil, fmt.Errorf("cannot rename the %s %s to %s: neither exists; leave new_name out to create it", t.kind, t.name, newName)
		case old != nil && renamed != nil:
			return nil, fmt.Errorf("cannot rename the %s %s to %s: both exist", t.kind, t.name, newName)
		case old == nil:
			old, etag = renamed, renamedTag
		}
	}
	t.Result["old_state"] = presence(old != nil)
	due := &change{diff: module.Diff{Before: old.describe(), After: (*definition)(nil).describe()}}
	if !present {
		if old != nil && newName != "" {
			return nil, fmt.Errorf("new_name cannot go with state: absent; leave it out to delete the %s %s", t.kind, t.name)
		}
		if old != nil {
			due.add("delete", func() error { return t.client.Do(http.MethodDelete, k.path(t, t.name), nil, "") })
		}
		return due, nil
	}
	wanted, err := k.wanted(t, old)
	if err != nil {
		return nil, err
	}
	due.diff.After = wanted.describe()
	if old == nil {
		due.add("create", func() error { return t.client.Do(http.MethodPost, k.path(t), wanted, "") })
		return due, nil
	}
	// The update comes first: the ETag is that of the old name, and bad settings then leave the name alone.
	if wanted.Description != old.Description || !maps.Equal(wanted.Config, old.Config) || !sameDevices(wanted.Devices, old.Devices) {
		due.add(k.update, func() error { return t.client.Do(http.MethodPut, k.path(t, old.Name), wanted, etag) })
	}
	if wanted.Name != old.Name {
		due.add("rename", func() error {
			return t.client.Do(http.MethodPost, k.path(t, old.Name), map[string]string{"name": wanted.Name}, "")
		})
	}
	return due, nil
}

func (k definitionKind) wanted(t *task, old *definition) (*definition, error) {
	args, wanted := t.Args, definition{Name: t.name}
	if old != nil {
		wanted = *old
	}
	if filled(args, "new_name") {
		wanted.Name = args.String("new_name")
	}
	if args.Has("description") {
		wanted.Description = args.String("description")
	}
	merge := args.Bool(k.merge)
	if args.Has("config") {
		config, err := readSettings("config", args.Dict("config"))
		if err != nil {
			return nil, err
		}
		wanted.Config = overlay(only(wanted.Config, func(key string) bool {
			return merge || (k.keptPrefix != "" && strings.HasPrefix(key, k.keptPrefix))
		}), config)
	}
	if k.hasDevices && args.Has("devices") {
		given, err := readDevices(args.Dict("devices"))
		if err != nil {
			return nil, err
		}
		if !merge {
			wanted.Devices = nil
		}
		wanted.Devices = overlayDevices(wanted.Devices, given)
	}
	return &wanted, nil
}

func (d *definition) describe() map[string]any {
	if d == nil {
		return map[string]any{"state": "absent"}
	}
	shown := map[string]any{"state": "present", "name": d.Name, "description": d.Description, "config": overlay(d.Config, nil)}
	if len(d.Devices) > 0 {
		shown["devices"] = d.Devices
	}
	return shown
}

func presence(exists bool) string {
	if exists {
		return "present"
	}
	return "absent"
}
