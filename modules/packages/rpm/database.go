// Package rpm holds the modules for dnf, zypper, rpm-ostree and their repositories and keys.
package rpm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	version "github.com/knqyf263/go-rpm-version"

	"gopack/internal/host"
	"gopack/internal/python/fnmatch"
	"gopack/modules/packages/manager"
)

// Package is one build of a package. Epoch and Arch are empty if it has none.
type Package struct{ Name, Epoch, Version, Release, Arch string }

// evr returns the whole version. An epoch of 0 is left out, as dnf does.
func (p Package) evr() string {
	return strings.Join(append(manager.When(p.Epoch != "" && p.Epoch != "0", p.Epoch), p.Version+"-"+p.Release), ":")
}

func (p Package) String() string { return p.Name + "-" + p.evr() + "." + p.Arch }

func compareVersions(a, b string) int { return version.NewVersion(a).Compare(version.NewVersion(b)) }

func byVersion(a, b Package) int { return compareVersions(a.evr(), b.evr()) }

// goesBy reports whether one of the package's spellings, from NAME to NAME-EPOCH:VERSION-RELEASE.ARCH, fits the pattern.
func (p Package) goesBy(pattern string) bool {
	if !hasWildcard(pattern) && !strings.HasPrefix(pattern, p.Name) {
		return false
	}
	spellings := []string{p.Name, p.Name + "." + p.Arch}
	for _, start := range []string{p.Name + "-" + p.Version, p.Name + "-" + cmp.Or(p.Epoch, "0") + ":" + p.Version} {
		spellings = append(spellings, start, start+"."+p.Arch, start+"-"+p.Release, start+"-"+p.Release+"."+p.Arch)
	}
	return slices.ContainsFunc(spellings, func(spelling string) bool { return fnmatch.Match(pattern, spelling) })
}

func hasWildcard(text string) bool { return strings.ContainsAny(text, "*?[") }

// relation is a request such as `name >= 1.2`.
type relation struct{ name, operator, version string }

func parseRelation(text string) (relation, bool) {
	if !strings.ContainsAny(text, "<=>") {
		return relation{}, false
	}
	parts := regexp.MustCompile(`^([^\s<=>]+)\s*([<>]=?|==?)\s*([^\s<=>]+)$`).FindStringSubmatch(text)
	if parts == nil {
		return relation{}, false
	}
	return relation{parts[1], parts[2], parts[3]}, true
}

// order compares the package with the relation's version. A version with no release stands for any.
func (r relation) order(p Package) int {
	have := p.evr()
	if !strings.Contains(r.version, "-") {
		have = strings.TrimSuffix(have, "-"+p.Release)
	}
	return compareVersions(have, r.version)
}

func (r relation) accepts(p Package) bool {
	return p.Name == r.name && strings.Contains(r.operator, []string{"<", "=", ">"}[1+cmp.Compare(r.order(p), 0)])
}

// database is RPM's database below root.
type database struct {
	host *host.Host
	root string
}

const queryFormat = "%{NAME}\t%{EPOCH}\t%{VERSION}\t%{RELEASE}\t%{ARCH}\n"

// query skips the checks of signatures, which take most of rpm's time.
func (db database) query(arguments ...string) ([]Package, error) {
	output, err := manager.Query(db.host, slices.Concat([]string{"rpm"}, manager.When(db.root != "" && db.root != "/", "--root", db.root),
		[]string{"--query", "--nodigest", "--nosignature", "--queryformat", queryFormat}, arguments)...)
	var packages []Package
	for line := range strings.SplitSeq(strings.ReplaceAll(output.Stdout, "(none)", ""), "\n") {
		if f := strings.Split(line, "\t"); len(f) >= 5 {
			packages = append(packages, Package{f[0], f[1], f[2], f[3], f[4]})
		}
	}
	return packages, err
}

// Installed returns all that RPM's database holds, the entries for keys too.
func Installed(h *host.Host) ([]Package, error) { return database{host: h}.query("--all") }

func (db database) installed() ([]Package, error) {
	packages, err := db.query("--all")
	if err != nil {
		return nil, fmt.Errorf("cannot read RPM's database: %w", err)
	}
	return slices.DeleteFunc(packages, func(p Package) bool { return p.Name == "gpg-pubkey" }), nil
}

// providers returns the installed packages that provide a name or a file. rpm fails if there is none.
func (db database) providers(name string) []Package {
	packages, _ := db.query("--whatprovides", "--", name)
	return packages
}

// matching returns the packages that a request names.
func matching(packages []Package, request string) (found []Package) {
	wanted, isRelation := parseRelation(request)
	for _, p := range packages {
		if isRelation && wanted.accepts(p) || !isRelation && p.goesBy(request) {
			found = append(found, p)
		}
	}
	return found
}

// missingFrom returns the packages that others lacks.
func missingFrom(others, packages []Package) []Package {
	known := map[string]bool{}
	for _, p := range others {
		known[p.String()] = true
	}
	return slices.DeleteFunc(slices.Clone(packages), func(p Package) bool { return known[p.String()] })
}
