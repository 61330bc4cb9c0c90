package accounts

import (
	"errors"
	"slices"
	"strconv"

	thehost "gopack/internal/host"

	"gopack/internal/module"
	"gopack/internal/option"
)

// Group stands in for ansible.builtin.group.
var Group = &module.Module{
	Name:            "group",
	Peers:           []string{"ansible.builtin.group"},
	InterpreterOnly: true,
	Summary:         "Add, renumber or remove a group",
	Description:     []string{"Uses shadow-utils, or BusyBox's tools on a host that lacks them."},
	Options: option.Table{
		{Name: "name", Required: true, Doc: "The group's name."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the group exists."},
		{Name: "gid", Type: option.Int, Doc: "The group's number."},
		{Name: "non_unique", Type: option.Bool, Default: false, Doc: "Allow a `gid` that another group has."},
		{Name: "system", Type: option.Bool, Default: false, Doc: "Number a new group from the system range."},
		{Name: "gid_min", Type: option.Int, Doc: "The lowest number to pick for a new group."},
		{Name: "gid_max", Type: option.Int, Doc: "The highest number to pick for a new group."},
		{Name: "force", Type: option.Bool, Default: false, Doc: "Remove the group even if it is a user's primary group."},
		{Name: "local", Type: option.Bool, Default: false, Doc: "Look only in `/etc/group`, and use libuser's tools."},
	},
	Rules: []option.Rule{option.NeedsIf("non_unique", true, "gid"), notWithLocal("force", "gid_min", "gid_max")},
	Examples: `
- name: Add a group for the application
  ansible.builtin.group:
    name: app
    gid: 2000
`,
	Returns: []module.Return{
		{Name: "name", Type: option.Str, Doc: "The group's name."},
		{Name: "state", Type: option.Str, Doc: "The `state` option."},
		{Name: "gid", Type: option.Int, When: "the group exists", Doc: "The group's number."},
		{Name: "system", Type: option.Bool, When: "the group exists", Doc: "The `system` option."},
	},
	Plan: func(call *module.Call) (*module.Plan, error) { return planWork(call, decideGroup, reportGroup) },
}

func (w *work) currentGroup() (group thehost.Group, found bool, err error) {
	name := w.args.String("name")
	if w.args.Bool("local") && named(fileEntries(groupFile), name) == nil {
		return group, false, nil
	}
	group, err = thehost.TODO().GroupByName(name)
	if errors.Is(err, thehost.ErrUnknownAccount) {
		return group, false, nil
	}
	return group, err == nil, err
}

func decideGroup(w *work) error {
	args, name := w.args, w.args.String("name")
	w.call.Result["name"], w.call.Result["state"] = name, args.String("state")
	if err := checkName(name); err != nil {
		return err
	}
	group, found, err := w.currentGroup()
	switch {
	case err != nil:
		return err
	case args.String("state") == "absent":
		if found && w.toolset() == busyBox {
			w.run("delgroup", name)
			if w.call.Core() >= 21 {
				return args.refuseOnBusyBox("force")
			}
		} else if found {
			w.run(slices.Concat([]string{w.tool("groupdel")}, when(args.Bool("force"), "-f"), []string{name})...)
		}
		return nil
	case found && !args.differs("gid", group.GID):
		return nil
	}

	if args.Has("gid") && !args.Bool("non_unique") {
		if err := checkUnused(groupFile, name, args.text("gid")); err != nil {
			return err
		}
	}
	number := slices.Concat(args.flag("-g", "gid"), when(args.Bool("non_unique"), "-o"))
	switch {
	case w.toolset() == busyBox && found:
		// As groupmod does, and first, so that a run that is cut short is finished by the next.
		w.do(func() error {
			_, err := setFields(passwdFile, passwdGID, strconv.Itoa(group.GID), map[int]string{passwdGID: args.text("gid")})
			return err
		})
		w.edit(groupFile, name, map[int]string{idField: args.text("gid")})
	case w.toolset() == busyBox:
		w.run(slices.Concat([]string{"addgroup"}, args.flag("-g", "gid"), when(args.Bool("system"), "-S"), []string{name})...)
		return args.refuseOnBusyBox("non_unique", "gid_min", "gid_max")
	case found:
		w.run(slices.Concat([]string{w.tool("groupmod")}, number, []string{name})...)
	default:
		w.run(slices.Concat([]string{w.tool("groupadd")}, number, when(args.Bool("system"), "-r"),
			args.override("GID_MIN", "gid_min"), args.override("GID_MAX", "gid_max"), []string{name})...)
	}
	return nil
}

func reportGroup(w *work) error {
	group, found, err := w.currentGroup()
	if found && w.args.String("state") == "present" {
		w.call.Result["gid"], w.call.Result["system"] = group.GID, w.args.Bool("system")
	}
	return err
}
