package lxd

import (
	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Project is lxd_project.
var Project = &module.Module{
	Name:        "lxd_project",
	Peers:       []string{"community.general.lxd_project"},
	Group:       "lxd",
	Summary:     "Manage LXD projects",
	Description: []string{"Creates, updates, renames and deletes a project. LXD fills in the `features.*` keys itself, so they change only when the task names them."},
	Options: definitionOptions("project",
		option.Option{Name: "config", Type: option.Dict, Doc: "The project's settings. Numbers and booleans need no quotes, and a null unsets a key."},
		option.Option{Name: "merge_project", Type: option.Bool, Default: false, Doc: "Add `config` to what the project has, in place of replacing it."},
	),
	Examples: `- name: Make a project that shares the default one's images and profiles
  gopack.core.lxd_project:
    name: hostb:staging
    config:
      features.images: false
      features.profiles: false
      limits.containers: 10
`,
	Returns: definitionReturns("apply_projects_configs"),
	Plan: func(call *module.Call) (*module.Plan, error) {
		kind := definitionKind{
			path: func(_ *task, name ...string) string {
				return lxdapi.ServerPath(append([]string{"projects"}, name...)...)
			},
			merge: "merge_project", update: "apply_projects_configs", keptPrefix: "features.",
		}
		return planOnServer(call, "project", "", kind.observe)
	},
}
