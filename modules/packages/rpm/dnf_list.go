package rpm

import (
	"cmp"
	"strings"

	"gopack/modules/packages/manager"
)

// repoquery returns the packages that dnf finds, and the repository of each. It does not start the resolver.
func (t *dnfTask) repoquery(arguments ...string) (packages []Package, repositories []string, err error) {
	argv, err := t.command(append([]string{"--quiet", "--assumeyes", "repoquery", "--queryformat", "%{name}\t%{epoch}\t%{version}\t%{release}\t%{arch}\t%{repoid}\n"}, arguments...)...)
	if err != nil {
		return nil, nil, err
	}
	output, err := t.execute(argv, false)
	for _, line := range manager.Lines(output.Stdout) {
		if f := strings.Split(line, "\t"); len(f) == 6 {
			packages, repositories = append(packages, Package{f[0], f[1], f[2], f[3], f[4]}), append(repositories, f[5])
		}
	}
	return packages, repositories, t.explain(output, err)
}

func (t *dnfTask) list() (err error) {
	results := []map[string]string{}
	defer func() { t.call.Result["results"], t.call.Result["msg"] = results, "" }()
	var installed []Package
	query := []string{t.List}
	switch t.List {
	case "repos", "repositories":
		argv, err := t.command("--quiet", "repolist")
		if err != nil {
			return err
		}
		ids, err := t.repositories(argv)
		for _, id := range ids {
			results = append(results, map[string]string{"repoid": id, "state": "enabled"})
		}
		return err
	case "available":
		query = []string{"--available"}
	case "updates", "upgrades":
		query = []string{"--upgrades"}
	default:
		if installed, err = t.db.installed(); err != nil {
			return err
		}
		if t.List == "installed" {
			query = nil
		} else if installed, err = matching(installed, t.List), manager.CheckNames(t.List); err != nil {
			return err
		}
	}
	for _, p := range installed {
		results = append(results, t.describe(p, "@System", "installed"))
	}
	if query != nil {
		offered, repositories, err := t.repoquery(query...)
		for i, p := range offered {
			results = append(results, t.describe(p, repositories[i], "available"))
		}
		return err
	}
	return nil
}

func (t *dnfTask) describe(p Package, repository, state string) map[string]string {
	epoch := cmp.Or(p.Epoch, "0")
	whole := t.pick(epoch+":"+p.Name+"-"+p.Version+"-"+p.Release+"."+p.Arch, p.String())
	return map[string]string{
		"name": p.Name, "epoch": epoch, "version": p.Version, "release": p.Release, "arch": p.Arch,
		"nevra": whole, "envra": whole, "repo": repository, "yumstate": state,
	}
}

// groupID returns the ID of the group or environment that has this name. dnf5's `install` takes only IDs.
func (t *dnfTask) groupID(name string) string {
	if name == strings.ToLower(name) && !strings.Contains(name, " ") {
		return name
	}
	for _, listing := range [][]string{{"--quiet", "group", "list", "--hidden"}, {"--quiet", "environment", "list"}} {
		// A failure shows again, with its cause, when the group is installed.
		argv, err := t.command(listing...)
		if err != nil {
			break
		}
		output, _ := t.execute(argv, false)
		for _, line := range manager.Lines(output.Stdout) {
			if words := strings.Fields(line); len(words) > 2 && strings.EqualFold(strings.Join(words[1:len(words)-1], " "), strings.TrimPrefix(name, "^")) {
				return words[0]
			}
		}
	}
	return name
}
