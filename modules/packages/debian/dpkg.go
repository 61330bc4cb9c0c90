// Package debian holds the modules for apt, dpkg and debconf. They drive those programs, and need no python3-apt or gpg.
package debian

import (
	"fmt"
	"slices"
	"strings"

	"pault.ag/go/debian/version"

	"gopack/internal/host"
	"gopack/modules/packages/manager"
)

// Package is an entry of dpkg's database.
type Package struct {
	// Name is as apt spells it: it ends in the architecture only if that is a foreign one.
	Name                   string
	Arch, Version, Section string
	// Selection is what the administrator wants, such as hold. Status is what dpkg has reached, such as unpacked.
	Selection, Status string
	Provides          string
}

// Installed is false for a package whose installation has not finished.
func (p Package) Installed() bool { return p.Status == "installed" }

// HasFiles is true as long as more than the configuration is there.
func (p Package) HasFiles() bool { return p.Status != "" && p.Status != "config-files" }

// Database is what dpkg knows.
type Database struct {
	Packages map[string]Package
	arch     string
}

// ReadDatabase asks dpkg. That takes a few milliseconds, and no lock.
func ReadDatabase(h *host.Host) (Database, error) {
	const format = "${Package}\t${Architecture}\t${Version}\t${Section}\t${db:Status-Want}\t${db:Status-Status}\t${Provides}\n"
	output, err := manager.Query(h, "dpkg-query", "--show", "--showformat", format)
	if err != nil {
		return Database{}, fmt.Errorf("cannot read dpkg's database: %w", err)
	}
	db := Database{Packages: map[string]Package{}}
	var all []Package
	for line := range strings.SplitSeq(output.Stdout, "\n") {
		if f := strings.Split(line, "\t"); len(f) == 7 && f[5] != "not-installed" {
			all = append(all, Package{f[0], f[1], f[2], f[3], f[4], f[5], f[6]})
			if f[0] == "dpkg" {
				db.arch = f[1]
			}
		}
	}
	for _, p := range all {
		p.Name = db.aptName(p.Name + ":" + p.Arch)
		db.Packages[p.Name] = p
	}
	return db, nil
}

func (db Database) aptName(name string) string {
	if bare, arch, _ := strings.Cut(name, ":"); slices.Contains([]string{db.arch, "all", "any", "native"}, arch) {
		return bare
	}
	return name
}

// provider returns an installed package that provides a virtual one.
func (db Database) provider(virtual string) (found Package, exists bool) {
	for _, p := range db.Packages {
		if p.Installed() && slices.Contains(namesIn(p.Provides), virtual) && (!exists || p.Name < found.Name) {
			found, exists = p, true
		}
	}
	return found, exists
}

// namesIn returns the names in a field such as Provides, without their versions.
func namesIn(field string) (names []string) {
	for item := range strings.SplitSeq(field, ",") {
		name, _, _ := strings.Cut(item, "(")
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// compareVersions orders two versions as dpkg does. Like apt, it takes any text for a version.
func compareVersions(a, b string) int {
	parse := func(text string) version.Version {
		parsed, err := version.Parse(text)
		if err != nil {
			return version.Version{Version: text}
		}
		return parsed
	}
	return version.Compare(parse(a), parse(b))
}

// fieldsOf reads the fields of one paragraph that take a single line.
func fieldsOf(paragraph string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(paragraph) {
		if name, text, found := strings.Cut(line, ":"); found {
			fields[name] = strings.TrimSpace(text)
		}
	}
	return fields
}
