package lxd

import (
	"gopack/internal/module"
	"gopack/internal/option"
)

// Profile is lxd_profile.
var Profile = &module.Module{
	Name:        "lxd_profile",
	Peers:       []string{"community.general.lxd_profile"},
	Group:       "lxd",
	Summary:     "Manage LXD profiles",
	Description: []string{"Creates, updates, renames and deletes a profile. Of `description`, `config` and `devices`, those that the task leaves out stay as they are."},
	Options: definitionOptions("profile",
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
	Returns: definitionReturns("apply_profile_configs"),
	Plan: func(call *module.Call) (*module.Plan, error) {
		kind := definitionKind{
			path:  func(t *task, name ...string) string { return t.client.Path(append([]string{"profiles"}, name...)...) },
			merge: "merge_profile", update: "apply_profile_configs", hasDevices: true,
		}
		return planOnServer(call, "profile", call.Args.String("project"), kind.observe)
	},
}
