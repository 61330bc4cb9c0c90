package entry

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"gopack/internal/module"
	"gopack/internal/option"
)

func TestTheShortcutServesStatAndLeavesAllElseToAWorker(t *testing.T) {
	named := func(name string) *module.Module {
		return &module.Module{
			Name: name, Peers: []string{"ansible.builtin." + name}, Options: option.Table{{Name: "path", Type: option.Path}},
			Logic: module.Plans(func(call *module.Call, options *struct{ Path string }) (*module.Plan, error) {
				call.Result["saw"] = options.Path
				return nil, nil
			}),
		}
	}
	shortcut := Shortcut(module.Registry{named("stat"), named("copy")})
	for _, c := range []struct {
		module, params string
		served         bool
	}{
		{"ansible.modules.stat", `{"path": "/a"}`, true},
		{"ansible.modules.stat", `{"path": "/a", "unknown": 1}`, false},
		{"ansible.modules.stat", `{"path"`, false},
		{"ansible.modules.stat", `{"path": "/a"}` + strings.Repeat(" ", maxShortcut), false},
		{"ansible.legacy.stat", `{"path": "/a"}`, false},
		{"ansible.modules.copy", `{"path": "/a"}`, false},
	} {
		source := fmt.Sprintf("\n_ANSIBALLZ_WRAPPER = True\nmodule_fqn='%s',\nparams='%s',\nprofile='legacy',\n", c.module, c.params)
		var out strings.Builder
		status, served := shortcut(t.Context(), []string{WithoutCodeFlag, "python3"}, []byte(source), &out, io.Discard)
		if served != c.served || status != 0 || served != strings.Contains(out.String(), `"saw":"/a"`) || !served && out.Len() > 0 {
			t.Errorf("%s %.40s: served is %t, with status %d and %q", c.module, c.params, served, status, out.String())
		}
	}
}
