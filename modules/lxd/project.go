package lxd

import (
	"gopack/internal/engine/lxd"
	"gopack/internal/module"
	"gopack/internal/option"
)

// Project is lxd_project.
var Project = &module.Module{
	Name:        "lxd_project",
	Peers:       []string{"community.general.lxd_project"},
	Group:       "lxd",
	Summary:     "Manage LXD and Incus projects",
	Description: []string{"Creates, updates, renames and deletes a project. LXD fills in the `features.*` keys itself, so they change only when the task names them."},
	Options: objectTable("project", newNameOption("project"),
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
	Returns: objectReturns("`rename`, `apply_projects_configs`"),
	Logic: module.Converges(func(call *module.Call, o *projectOptions) error {
		o.merge, o.newName = o.MergeProject, o.NewName
		return projectKind.converge(&task{Call: call, kind: "project", fullName: &o.Name}, &o.objectOptions)
	}),
}

var projectKind = objectKind{collection: (*lxd.Client).Projects, updateAction: "apply_projects_configs", serverPrefixes: []string{"features."}}

type projectOptions struct {
	objectOptions
	NewName      string
	MergeProject bool
}
