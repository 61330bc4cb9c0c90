package lxd

import (
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/internal/value"
)

// Profile is lxd_profile.
var Profile = &module.Module{
	Name:        "lxd_profile",
	Peers:       []string{"community.general.lxd_profile"},
	Group:       "lxd",
	Summary:     "Manage LXD and Incus profiles",
	Description: []string{"Creates, updates, renames and deletes a profile. Of `description`, `config` and `devices`, those that the task leaves out stay as they are."},
	Options: objectTable("profile", newNameOption("profile"),
		option.Option{Name: "config", Type: option.Dict, Doc: "The profile's settings. Numbers and booleans need no quotes, and a null unsets a key."},
		option.Option{Name: "devices", Type: option.Dict, Doc: "The profile's devices, each a mapping of settings under its name."},
		option.Option{Name: "merge_profile", Type: option.Bool, Default: false, Doc: "Add `config` and `devices` to what the profile has, in place of replacing it."},
		projectOption,
	),
	Examples: `- name: Give small machines a profile
  gopack.core.lxd_profile:
    name: hostb:small
    config:
      limits.cpu: 2
      limits.memory: 1GiB
    devices:
      root: {type: disk, path: /, pool: default}
`,
	Returns: objectReturns("`rename`, `apply_profile_configs`"),
	Logic: module.Converges(func(call *module.Call, o *profileOptions) error {
		o.merge, o.newName = o.MergeProfile, o.NewName
		return profileKind.converge(&task{Call: call, kind: "profile", fullName: &o.Name, project: o.Project}, &o.objectOptions)
	}),
}

var profileKind = objectKind{collection: (*lxd.Client).Profiles, updateAction: "apply_profile_configs"}

type profileOptions struct {
	objectOptions
	NewName      string
	Devices      *value.Dict
	MergeProfile bool
	Project      string
}

// Validate converts the settings and the devices.
func (o *profileOptions) Validate() (err error) {
	if err = o.objectOptions.Validate(); err == nil && o.State == present {
		o.devices, err = readDevices(o.Devices)
	}
	return err
}
