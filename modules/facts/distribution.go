package facts

import (
	"cmp"
	"strings"
)

// distribution is Ansible's view of a Linux distribution.
type distribution struct {
	name, family string
	// variety is Ansible's name for the kind of release file that identifies the distribution.
	variety string
}

// knownDistribution looks up the ID from os-release.
func knownDistribution(id string) (distribution, bool) {
	known, found := map[string]distribution{
		"debian":              {"Debian", "Debian", "Debian"},
		"raspbian":            {"Debian", "Debian", "Debian"},
		"ubuntu":              {"Ubuntu", "Debian", "Debian"},
		"fedora":              {"Fedora", "RedHat", "RedHat"},
		"rhel":                {"RedHat", "RedHat", "RedHat"},
		"centos":              {"CentOS", "RedHat", "RedHat"},
		"rocky":               {"Rocky", "RedHat", "RedHat"},
		"almalinux":           {"AlmaLinux", "RedHat", "RedHat"},
		"ol":                  {"OracleLinux", "RedHat", "OracleLinux"},
		"amzn":                {"Amazon", "RedHat", "Amazon"},
		"flatcar":             {"Flatcar", "Flatcar", "Flatcar"},
		"coreos":              {"Coreos", "Coreos", "Coreos"},
		"alpine":              {"Alpine", "Alpine", "Alpine"},
		"arch":                {"Archlinux", "Archlinux", "Archlinux"},
		"sles":                {"SLES", "Suse", "SUSE"},
		"sled":                {"SLED", "Suse", "SUSE"},
		"sles_sap":            {"SLES_SAP", "Suse", "SUSE"},
		"sl-micro":            {"SL-Micro", "Suse", "SUSE"},
		"opensuse-leap":       {"openSUSE Leap", "Suse", "SUSE"},
		"opensuse-tumbleweed": {"openSUSE Tumbleweed", "Suse", "SUSE"},
		"opensuse-microos":    {"openSUSE MicroOS", "Suse", "SUSE"},
	}[id]
	return known, found
}

func (g *gatherer) osRelease() map[string]string {
	return assignments(cmp.Or(g.read("/etc/os-release"), g.read("/usr/lib/os-release")))
}

func unknownDistribution(g *gatherer) string {
	id := g.osRelease()["ID"]
	if _, known := knownDistribution(id); !known {
		return "gopack does not know the distribution " + id
	}
	return ""
}

// identify names the distribution. An unknown one keeps its NAME, and gets the family of the first known entry in ID_LIKE.
func identify(release map[string]string) distribution {
	if known, found := knownDistribution(release["ID"]); found {
		return known
	}
	name := cmp.Or(release["NAME"], "OtherLinux")
	for like := range strings.FieldsSeq(strings.ReplaceAll(" "+release["ID_LIKE"], " suse", " sles")) {
		if known, found := knownDistribution(like); found {
			return distribution{name, known.family, "NA"}
		}
	}
	return distribution{name, name, "NA"}
}

func distributionFacts(g *gatherer) facts {
	release := g.osRelease()
	d := identify(release)
	version, path := release["VERSION_ID"], "/etc/os-release"
	codename, named := release["VERSION_CODENAME"]
	if !named {
		codename = cmp.Or(release["UBUNTU_CODENAME"], inBrackets(release["VERSION"]), "NA")
	}
	found := facts{"distribution_file_parsed": true}

	switch d.variety {
	case "Debian":
		if d.name == "Debian" {
			point := g.read("/etc/debian_version")
			if _, minor, dotted := strings.Cut(point, "."); dotted {
				version, found["distribution_minor_version"] = point, before(minor, ".")
			}
			version, codename = cmp.Or(version, point), cmp.Or(inBrackets(release["PRETTY_NAME"]), codename)
		}
	case "RedHat":
		path = "/etc/redhat-release"
		banner := g.read(path)
		if codename == "NA" {
			codename = cmp.Or(inBrackets(banner), codename)
		}
		if strings.Contains(banner, "Red Hat") {
			found["distribution_file_search_string"] = "Red Hat"
		}
		if strings.Contains(g.read("/etc/centos-release"), "CentOS Stream") {
			path, d.variety, codename = "/etc/centos-release", "CentOS", "Stream"
		} else if _, rest, has := strings.Cut(banner, " release "); has && d.name == "CentOS" {
			// CentOS Linux has only its major version in os-release.
			parts := strings.Split(before(rest, " "), ".")
			version = strings.Join(parts[:min(2, len(parts))], ".")
		}
	case "OracleLinux":
		path, found["distribution_file_search_string"] = "/etc/oracle-release", "Oracle Linux"
	case "Amazon":
		_, minor, _ := strings.Cut(version, ".")
		found["distribution_minor_version"] = cmp.Or(minor, "NA")
	case "Alpine":
		path = "/etc/alpine-release"
		version = cmp.Or(g.read(path), version)
	case "Archlinux":
		if g.exists("/etc/arch-release") {
			path = "/etc/arch-release"
			delete(found, "distribution_file_parsed")
		}
	case "Coreos":
		path = "/etc/coreos/update.conf"
		codename = cmp.Or(assignments(g.read(path))["GROUP"], codename)
	case "SUSE":
		// The release is the service pack.
		_, codename, _ = strings.Cut(version, ".")
		if !strings.HasPrefix(d.name, "openSUSE") {
			codename = cmp.Or(codename, "0")
		}
		if strings.HasSuffix(release["VARIANT_ID"], "-sap") || strings.HasSuffix(g.resolve("/etc/products.d/baseproduct"), "SLES_SAP.prod") {
			d.name = "SLES_SAP"
		} else if release["VARIANT_ID"] == "transactional" {
			d.name = "SL-Micro"
		}
	}
	version = cmp.Or(version, "NA")
	found["distribution"], found["os_family"], found["distribution_release"] = d.name, d.family, codename
	found["distribution_version"], found["distribution_major_version"] = version, before(version, ".")
	found["distribution_file_path"], found["distribution_file_variety"] = path, d.variety
	if g.call.Core() >= 22 {
		if found["distribution_cpe_name"] = nil; release["CPE_NAME"] != "" {
			found["distribution_cpe_name"] = release["CPE_NAME"]
		}
	}
	return found
}

func inBrackets(text string) string {
	_, rest, _ := strings.Cut(text, "(")
	return before(rest, ")")
}

func lsbFacts(g *gatherer) facts {
	lsb := map[string]string{}
	if output, ok := g.run("lsb_release", "-a"); ok {
		names := map[string]string{"Distributor ID": "id", "Description": "description", "Release": "release", "Codename": "codename"}
		for _, line := range splitLines(output) {
			if key, text := cut(line, ":"); names[key] != "" {
				lsb[names[key]] = strings.Trim(text, `"'`)
			}
		}
	}
	if len(lsb) == 0 {
		file := assignments(g.read("/etc/lsb-release"))
		for _, name := range []string{"id", "description", "release", "codename"} {
			if text, set := file["DISTRIB_"+strings.ToUpper(name)]; set {
				lsb[name] = text
			}
		}
	}
	if release, known := lsb["release"]; known {
		lsb["major_release"] = before(release, ".")
	}
	return facts{"lsb": lsb}
}
