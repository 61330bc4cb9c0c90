package collection

import "gopack/internal/module"

type route struct {
	Redirect string `yaml:"redirect"`
}

// actionStub makes our one action plugin available under a module's name. Ansible loads such an action before it forks.
// It compiles any other action again for each task, which takes a tenth of the time of a task with a cached binary.
const actionStub = "# " + notice + `
from .module import ActionModule

__all__ = ["ActionModule"]


def main() -> None:
    """ansible-lint calls this to check a task's options."""
    from ..plugin_utils.lint import check

    check(__name__)
`

// routing holds the aliases and the groups. Keep it short: Ansible parses it again in most tasks that take our connections.
func routing(modules []*module.Module) string {
	routes, groups := map[string]route{}, map[string][]string{}
	for _, m := range modules {
		if m.InterpreterOnly {
			continue
		}
		for _, alias := range m.Aliases {
			routes[alias] = route{Redirect: fullName(m.Name)}
		}
		if m.Group != "" {
			groups[m.Group] = append(groups[m.Group], m.Name)
		}
	}
	return "---\n# " + notice + "\n" + toYAML(map[string]any{
		"requires_ansible": ">=2.14.0",
		"action_groups":    groups,
		"plugin_routing":   map[string]any{"modules": routes, "action": routes},
	})
}
