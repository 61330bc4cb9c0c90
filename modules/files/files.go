// Package files stands in for Ansible's builtin modules that inspect, copy and edit files.
package files

import (
	thehost "gopack/internal/host"
	"gopack/internal/module"
	"gopack/internal/module/fileoption"
	"gopack/internal/option"
)

func builtin(name string) []string { return []string{"ansible.builtin." + name} }

var (
	backupOption = option.Option{Name: "backup", Type: option.Bool, Default: false,
		Doc: "Keep a dated copy of the file beside it before changing it."}
	validateOption = option.Option{Name: "validate",
		Doc: "A command that must accept the new content first. `%s` stands for a copy of it. No shell is involved."}
	backupFileReturn = module.Return{Name: "backup_file", Type: option.Str, When: "a backup was made", Doc: "Path of the backup."}
)

type planner func(*module.Call) (*module.Plan, error)

// described has a module's result describe its `path` or `dest` as the module leaves it.
func described(decide planner) planner {
	return func(call *module.Call) (*module.Plan, error) {
		describe := func() {
			for _, key := range []string{"path", "dest"} {
				if path, found := call.Result[key].(string); found {
					fileoption.Describe(thehost.TODO(), call.Result, path)
					return
				}
			}
		}
		plan, err := decide(call)
		if err != nil || call.Check || plan.Apply == nil {
			describe()
			return plan, err
		}
		apply := plan.Apply
		plan.Apply = func() error {
			defer describe()
			return apply()
		}
		return plan, nil
	}
}
