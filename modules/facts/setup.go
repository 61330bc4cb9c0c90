// Package facts holds the setup module, which gathers facts from /proc, /sys, /etc and the kernel.
package facts

import (
	"maps"
	"runtime"
	"strings"
	"sync"
	"time"

	"gopack/internal/module"
	"gopack/internal/option"
)

// Setup stands in for ansible.builtin.setup.
var Setup = &module.Module{
	Name:            "setup",
	Peers:           []string{"ansible.builtin.setup"},
	InterpreterOnly: true,
	Summary:         "Gather facts about the host",
	Description: []string{
		"Gathers the facts that the builtin does, under the same names. It is what `gather_facts` runs.",
		"Where the host has a Python and a fact is beyond us, such as those of Facter and Ohai, Python gathers instead.",
	},
	Options: option.Table{
		{Name: "gather_subset", Type: option.List, Elements: option.Str, Default: []string{"all"},
			Doc: "The families of facts to gather, such as `network`; `!` leaves one out. `min` is included unless `!min` is given."},
		{Name: "filter", Type: option.List, Elements: option.Str, Default: []string{},
			Doc: "Return only the facts whose names match one of these shell patterns. The `ansible_` prefix may be left off."},
		{Name: "fact_path", Type: option.Path, Default: "/etc/ansible/facts.d",
			Doc: "The folder of `*.fact` files and programs, JSON or INI, that make up `ansible_local`."},
		{Name: "gather_timeout", Type: option.Int, Default: 10,
			Doc: "Seconds to wait for a mount or a system program to answer. Programs in `fact_path` have no limit."},
	},
	Examples: `
- name: Gather only the network's facts
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", network]
`,
	Returns: []module.Return{{Name: "ansible_facts", Type: option.Dict, Doc: "The facts."}},
	Logic:   module.Plans(planSetup),
}

type setupOptions struct {
	GatherSubset, Filter []string
	FactPath             string
	GatherTimeout        time.Duration
}

// facts maps names, without the ansible_ prefix, to values.
type facts = map[string]any

func planSetup(call *module.Call, options *setupOptions) (*module.Plan, error) {
	if runtime.GOOS != "linux" {
		return nil, module.NotServed("gopack gathers facts only on Linux")
	}
	subsets := options.GatherSubset
	if len(subsets) == 0 {
		subsets = []string{"all"}
	}
	chosen, err := choose(subsets)
	if err != nil {
		return nil, err
	}
	filter := newFilter(options.Filter)
	chosen = filter.narrow(chosen)

	g := &gatherer{Host: call.Host, call: call, factPath: options.FactPath, timeout: options.GatherTimeout}
	if g.timeout <= 0 {
		g.timeout = 10 * time.Second
	}
	for _, f := range chosen {
		if f.needsPython == nil {
			continue
		}
		if reason := f.needsPython(g); reason != "" && call.HasFallback {
			return nil, module.NotServed("%s", reason)
		} else if reason != "" && f.gather == nil {
			call.Warn("%s, and the host has no Python to do it.", reason)
		}
	}

	all := facts{"gather_subset": subsets, "module_setup": true}
	for name, fact := range gather(g, chosen) {
		all["ansible_"+strings.ReplaceAll(name, "-", "_")] = fact
	}
	maps.DeleteFunc(all, func(name string, _ any) bool { return !filter.matches(name) })
	call.Result["ansible_facts"] = all
	return nil, nil
}

// gather runs the families in parallel, because they spend most of their time waiting.
func gather(g *gatherer, chosen []family) facts {
	parts := make([]facts, len(chosen))
	var running sync.WaitGroup
	for i, f := range chosen {
		if f.gather == nil {
			continue
		}
		running.Go(func() {
			// If an unusual file makes one family panic, the play still gets the other facts.
			defer func() {
				if cause := recover(); cause != nil {
					g.warn("The %s facts are missing through a bug in gopack, please report it: %v", f.name, cause)
				}
			}()
			parts[i] = f.gather(g)
		})
	}
	running.Wait()
	all := facts{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}
