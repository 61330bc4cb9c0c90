package accounts

import (
	"fmt"
	"slices"
	"strconv"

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
	Logic: module.Converges(manageGroup),
}

type groupTask struct {
	account
	GID, GIDMin, GIDMax *int64
}

func manageGroup(call *module.Call, t *groupTask) error {
	if err := t.converge(call, "group", t.addSteps); err != nil || t.State == "absent" {
		return err
	}
	group, err := lookUp(&t.account, groupFile, t.host.GroupByName)
	if group != nil && err == nil {
		call.Result["gid"], call.Result["system"] = group.GID, t.System
	}
	return err
}

func (t *groupTask) addSteps() error {
	group, err := lookUp(&t.account, groupFile, t.host.GroupByName)
	switch {
	case err != nil, t.State == "absent" && group == nil:
		return err
	case t.State == "absent" && t.tools == busyBox:
		t.addTool("delgroup")
		return refuseOnBusyBox(map[string]bool{"force": t.Force && t.call.Core() >= 21})
	case t.State == "absent":
		t.addTool(t.tool("groupdel"), when(t.Force, "-f"))
		return nil
	case group != nil && !differs(t.GID, int64(group.GID)):
		return nil
	}

	if t.GID != nil && !t.NonUnique {
		if err := checkUnused(t.host, groupFile, t.Name, *t.GID); err != nil {
			return err
		}
	}
	number := slices.Concat(flag("-g", t.GID), when(t.NonUnique, "-o"))
	switch {
	case t.tools == busyBox && group != nil:
		// As with groupmod, the group's users get the new number too. They go first, so that the next run finishes a killed one.
		t.addStep(func() error {
			_, err := setFields(t.host.Path(passwdFile), passwdGID, strconv.Itoa(group.GID), map[int]string{passwdGID: fmt.Sprint(*t.GID)})
			return err
		})
		t.addEdit(groupFile, map[int]string{idField: fmt.Sprint(*t.GID)})
	case t.tools == busyBox:
		t.addTool("addgroup", number, when(t.System, "-S"))
		return refuseOnBusyBox(map[string]bool{"non_unique": t.NonUnique, "gid_min": t.GIDMin != nil, "gid_max": t.GIDMax != nil})
	case group != nil:
		t.addTool(t.tool("groupmod"), number)
	default:
		t.addTool(t.tool("groupadd"), number, when(t.System, "-r"), override("GID_MIN", t.GIDMin), override("GID_MAX", t.GIDMax))
	}
	return nil
}
