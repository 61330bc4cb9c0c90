// Package packages holds package_facts, and the modules for pacman, apk, snap and pip.
// Those for Debian and for RPM have packages of their own.
package packages

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopack/internal/module"
	"gopack/internal/option"
	"gopack/modules/packages/debian"
	"gopack/modules/packages/manager"
	"gopack/modules/packages/rpm"
)

// Facts stands in for ansible.builtin.package_facts.
var Facts = &module.Module{
	Name:            "package_facts",
	Peers:           []string{"ansible.builtin.package_facts"},
	InterpreterOnly: true,
	Summary:         "List the installed packages",
	Description:     []string{"Knows apk, apt, pacman and RPM. A host of Portage or of a BSD goes to Python."},
	Options: option.Table{
		{Name: "manager", Type: option.List, Elements: option.Str, Default: []string{"auto"},
			Doc: "The package managers to ask, in order. `auto` stands for all. `dnf`, `dnf5`, `yum` and `zypper` mean `rpm`."},
		{Name: "strategy", Default: "first", Choices: []string{"first", "all"}, Doc: "Whether to stop at the first that has packages."},
	},
	Examples: `
- name: List the installed packages
  ansible.builtin.package_facts:
`,
	Returns: []module.Return{{Name: "ansible_facts", Type: option.Dict, Doc: "`packages` maps each name to a list of its installed versions."}},
	Logic:   module.Plans(planFacts),
}

type factsOptions struct {
	Manager  []string
	Strategy string
}

type entry = map[string]any

// source is a package manager. One with no list is beyond us.
type source struct {
	name, program string
	aliases       []string
	list          func(*module.Call) ([]entry, error)
}

func (o *factsOptions) sources() (chosen []source, err error) {
	all := []source{
		{"apk", "apk", nil, listApk}, {"apt", "apt-get", nil, listApt}, {"pacman", "pacman", nil, listPacman},
		{"pkg", "pkg", []string{"pkg5", "pkgng"}, nil}, {"pkg_info", "pkg_info", []string{"openbsd_pkg"}, nil}, {"portage", "qlist", nil, nil},
		{"rpm", "rpm", []string{"dnf", "dnf5", "yum", "zypper"}, listRPM},
	}
	var rest []source
	for _, name := range o.Manager {
		name = strings.ToLower(name)
		if at := slices.IndexFunc(all, func(s source) bool { return s.name == name || slices.Contains(s.aliases, name) }); at >= 0 {
			chosen = append(chosen, all[at])
		} else if rest = all; name != "auto" {
			return nil, fmt.Errorf("Unsupported package managers requested: %s", name) //nolint:staticcheck // The builtin's words.
		}
	}
	return append(chosen, rest...), nil
}

func planFacts(call *module.Call, o *factsOptions) (*module.Plan, error) {
	sources, err := o.sources()
	if err != nil {
		return nil, err
	}
	packages, asked := map[string][]entry{}, map[string]bool{}
	for _, s := range sources {
		if asked[s.name] || !call.Host.Has(s.program) || (o.Strategy == "first" && len(packages) > 0) {
			continue
		}
		if asked[s.name] = true; s.list == nil {
			return nil, module.NotServed("gopack does not list the packages of %s", s.name)
		}
		entries, err := s.list(call)
		if err != nil {
			call.Warn("Failed to retrieve packages with %s: %v", s.name, err)
			continue
		}
		for _, e := range entries {
			e["source"] = s.name
			packages[e["name"].(string)] = append(packages[e["name"].(string)], e)
		}
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("Could not detect a supported package manager with any packages among: %s", strings.Join(o.Manager, ", ")) //nolint:staticcheck // The builtin's words.
	}
	call.Result["ansible_facts"] = entry{"packages": packages}
	return nil, nil
}

func listApt(call *module.Call) (entries []entry, err error) {
	db, err := debian.ReadDatabase(call.Host)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(db.Packages, func(_ string, p debian.Package) bool { return !p.HasFiles() })
	origins, err := debian.Origins(call.Host, slices.Collect(maps.Keys(db.Packages)))
	for name, p := range db.Packages {
		entries = append(entries, entry{"name": name, "version": p.Version, "arch": p.Arch, "category": p.Section, "origin": origins[name]})
	}
	return entries, err
}

func listRPM(call *module.Call) (entries []entry, err error) {
	installed, err := rpm.Installed(call.Host)
	for _, p := range installed {
		e := entry{"name": p.Name, "version": p.Version, "release": p.Release, "epoch": cmp.Or(p.Epoch, "None"), "arch": cmp.Or(p.Arch, "None")}
		if call.Core() <= 19 {
			if e["epoch"], err = strconv.Atoi(p.Epoch); err != nil {
				e["epoch"], err = nil, nil
			}
			if p.Arch == "" {
				e["arch"] = nil
			}
		}
		entries = append(entries, e)
	}
	return entries, err
}

func listPacman(call *module.Call) (entries []entry, err error) {
	output, err := manager.Query(call.Host, "pacman", "--query", "--info")
	for paragraph := range strings.SplitSeq(strings.TrimSpace(output.Stdout), "\n\n") {
		fields := map[string]string{}
		// A long value goes on in lines that are indented.
		for line := range strings.Lines(strings.ReplaceAll(paragraph, "\n ", " ")) {
			key, text, _ := strings.Cut(line, ":")
			fields[strings.TrimSpace(key)] = strings.TrimSpace(text)
		}
		var provides []string
		for _, item := range strings.Fields(fields["Provides"]) {
			name, _, _ := strings.Cut(item, "=")
			provides = append(provides, manager.When(item != "None", name)...)
		}
		if fields["Name"] != "" {
			entries = append(entries, entry{"name": fields["Name"], "version": fields["Version"], "arch": fields["Architecture"], "provides": provides})
		}
	}
	return entries, err
}

func listApk(call *module.Call) (entries []entry, err error) {
	output, err := manager.Query(call.Host, "apk", "info", "-v")
	for _, line := range manager.Lines(output.Stdout) {
		if parts := strings.Split(strings.Fields(line)[0], "-"); len(parts) >= 3 {
			end := len(parts) - 2
			entries = append(entries, entry{"name": strings.Join(parts[:end], "-"), "version": parts[end], "release": parts[end+1]})
		}
	}
	return entries, err
}
