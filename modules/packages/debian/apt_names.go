package debian

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopack/internal/python/fnmatch"
	"gopack/modules/packages/manager"
)

// request is one item of `name`.
type request struct {
	text, name string
	// operator is "=", ">=" or empty.
	operator, version string
}

func (t *aptTask) parse(text string) request {
	r := request{text: text, name: text}
	if name, version, found := strings.Cut(text, "="); found {
		r.name, r.operator, r.version = name, "=", version
		if name, found := strings.CutSuffix(name, ">"); found {
			r.name, r.operator = name, ">="
		}
	}
	r.name = t.db.aptName(r.name)
	return r
}

func (r request) accepts(version string) bool {
	switch r.operator {
	case "=":
		return fnmatch.Match(r.version, version)
	case ">=":
		return compareVersions(version, r.version) >= 0
	}
	return true
}

// best returns the version to install, or "". Only `=` overrides apt's own choice.
func (r request) best(p *policy) string {
	offered := p.versions
	if r.operator != "=" {
		offered = manager.When(p.candidate != "", p.candidate)
	}
	if i := slices.IndexFunc(offered, r.accepts); i >= 0 {
		return offered[i]
	}
	return ""
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?[]!") }

// matching returns the names that fit a pattern. A pattern with no architecture leaves foreign packages out.
func matching(pattern string, names []string) (found []string) {
	for _, name := range names {
		if fnmatch.Match(pattern, name) && (strings.Contains(pattern, ":") || !strings.Contains(name, ":")) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}

// offered returns the packages in apt's lists that fit a pattern. It fails if there is none.
func (t *aptTask) offered(pattern string) ([]string, error) {
	if err := t.needLists(); err != nil {
		return nil, err
	}
	all, err := aptCache(t.host, "pkgnames")
	if err != nil {
		return nil, err
	}
	bare, arch, foreign := strings.Cut(pattern, ":")
	names := matching(bare, strings.Fields(all))
	for i := range names {
		if foreign {
			names[i] += ":" + arch
		}
	}
	// pkgnames also lists the packages that exist only for another architecture.
	policies, err := readPolicies(t.host, "", names)
	maps.DeleteFunc(policies, func(_ string, p *policy) bool { return len(p.versions) == 0 })
	if names = matching(pattern, slices.Collect(maps.Keys(policies))); err == nil && len(names) == 0 {
		err = fmt.Errorf("No package(s) matching '%s' available", pattern) //nolint:staticcheck // The builtin's words.
	}
	return names, err
}

// requests reads `name`, and replaces each wildcard with the names that expand finds for it.
func (t *aptTask) requests(expand func(pattern string) ([]string, error)) (requests []request, err error) {
	for _, text := range t.Name {
		r := t.parse(text)
		names := []string{r.name}
		if hasWildcard(r.name) {
			if names, err = expand(r.name); err != nil {
				return nil, err
			}
		}
		for _, r.name = range names {
			requests = append(requests, r)
		}
	}
	return requests, nil
}

func (t *aptTask) install() error {
	requests, err := t.requests(t.offered)
	if err != nil {
		return err
	}
	var names, undecided []string
	for _, r := range requests {
		names = append(names, r.name)
		if !t.settled(r) {
			undecided = append(undecided, r.name)
		}
	}
	if len(undecided) > 0 {
		if err := t.needLists(); err != nil {
			return err
		}
	}
	policies, err := readPolicies(t.host, t.DefaultRelease, undecided)
	if err != nil {
		return err
	}
	var targets []string
	for _, r := range slices.DeleteFunc(requests, t.settled) {
		target, err := t.target(r, policies)
		if err != nil {
			return err
		}
		targets = append(targets, manager.When(target != "", target)...)
	}
	if len(targets) > 0 || t.State == "fixed" {
		words := slices.Concat(t.withAutoremove("install"), manager.When(t.State == "fixed", "--fix-broken"), manager.When(t.OnlyUpgrade, "--only-upgrade"))
		if err := t.transact("apt-get install "+strings.Join(targets, " "), t.aptGet(words, targets...)); err != nil {
			return err
		}
	}
	return t.markManual(names)
}

// settled reports that dpkg's database alone shows that there is nothing to do.
// As with the builtin, a version with a wildcard means the newest that fits.
func (t *aptTask) settled(r request) bool {
	have := t.db.Packages[r.name]
	return have.Installed() && t.State != "latest" && r.accepts(have.Version) && !hasWildcard(r.version)
}

// target returns the word with which apt-get fulfils the request, or "" if there is nothing to do.
func (t *aptTask) target(r request, policies map[string]*policy) (string, error) {
	p := policies[r.name]
	if p == nil || len(p.versions) == 0 {
		return t.virtualTarget(r, p != nil)
	}
	have, best := t.db.Packages[r.name], r.best(p)
	switch {
	case !have.HasFiles() && t.OnlyUpgrade, have.Installed() && r.accepts(have.Version) && (best == "" || best == have.Version):
		return "", nil
	case best == "":
		return "", fmt.Errorf("no available installation candidate for %s", r.text)
	}
	return r.name + "=" + best, nil
}

func (t *aptTask) virtualTarget(r request, known bool) (target string, err error) {
	if provider, installed := t.db.provider(r.name); installed {
		if r.name = provider.Name; t.settled(r) {
			return "", nil
		}
		policies, err := readPolicies(t.host, t.DefaultRelease, []string{r.name})
		if err != nil || policies[r.name] == nil {
			return "", err
		}
		return t.target(r, policies)
	}
	if known {
		if known, err = isProvided(t.host, r.name); err != nil {
			return "", err
		}
	}
	switch {
	case !known:
		return "", fmt.Errorf("No package matching '%s' is available", r.name) //nolint:staticcheck // The builtin's words.
	case t.OnlyUpgrade:
		return "", nil
	case r.operator != "":
		return r.name + "=" + r.version, nil
	}
	return r.name, nil
}

func (t *aptTask) buildDependencies() error {
	if err := t.needLists(); err != nil {
		return err
	}
	requests, err := t.requests(t.offered)
	if err != nil {
		return err
	}
	var sources []string
	for _, r := range requests {
		sources = append(sources, r.name+r.operator+r.version)
	}
	words := slices.Concat([]string{"build-dep"}, manager.When(t.OnlyUpgrade, "--only-upgrade"))
	return t.transact("apt-get build-dep "+strings.Join(sources, " "), t.aptGet(words, sources...))
}

func (t *aptTask) remove() error {
	requests, err := t.requests(func(pattern string) ([]string, error) {
		if names := matching(pattern, slices.Collect(maps.Keys(t.db.Packages))); len(names) > 0 {
			return names, nil
		}
		return t.offered(pattern)
	})
	if err != nil {
		return err
	}
	var targets []string
	for _, r := range requests {
		if have, known := t.db.Packages[r.name]; known && (have.HasFiles() || t.Purge) && r.accepts(have.Version) {
			targets = append(targets, r.name)
		}
	}
	if len(targets) == 0 {
		return nil
	}
	return t.transact("apt-get remove "+strings.Join(targets, " "), t.aptGet(t.withAutoremove("remove", "-q"), targets...))
}
