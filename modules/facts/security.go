package facts

import (
	"cmp"
	"strings"
)

func selinuxFacts(g *gatherer) facts {
	selinux := facts{"status": "disabled"}
	if enforce := g.read("/sys/fs/selinux/enforce"); enforce != "" && g.exists("/etc/selinux/config") {
		config := assignments(g.read("/etc/selinux/config"))
		selinux = facts{
			"status": "enabled", "policyvers": number(g.read("/sys/fs/selinux/policyvers")),
			"mode":        map[bool]string{true: "enforcing", false: "permissive"}[enforce == "1"],
			"config_mode": cmp.Or(strings.ToLower(config["SELINUX"]), "unknown"), "type": cmp.Or(config["SELINUXTYPE"], "targeted"),
		}
	}
	// Roles trust the SELinux facts only if selinux_python_present is true.
	return facts{"selinux": selinux, "selinux_python_present": true}
}

func appArmorFacts(g *gatherer) facts {
	if g.exists("/sys/kernel/security/apparmor") {
		return facts{"apparmor": facts{"status": "enabled"}}
	}
	return facts{"apparmor": facts{"status": "disabled"}}
}

func fipsFacts(g *gatherer) facts {
	return facts{"fips": g.read("/proc/sys/crypto/fips_enabled") == "1"}
}

func capabilityFacts(g *gatherer) facts {
	output, _ := g.run("capsh", "--print")
	for _, line := range splitLines(output) {
		key, current := cut(line, ":")
		if key != "Current" {
			continue
		}
		if current == "=ep" {
			return facts{"system_capabilities_enforced": "False", "system_capabilities": []string{}}
		}
		_, held := cut(current, "=")
		return facts{"system_capabilities_enforced": "True", "system_capabilities": strings.Split(before(held, "="), ",")}
	}
	return facts{"system_capabilities_enforced": "N/A", "system_capabilities": "N/A"}
}

func hostKeyFacts(g *gatherer) facts {
	found := facts{}
	for _, dir := range []string{"/etc/ssh", "/etc/openssh", "/etc"} {
		for _, algorithm := range []string{"dsa", "rsa", "ecdsa", "ed25519"} {
			if fields := strings.Fields(g.read(dir + "/ssh_host_" + algorithm + "_key.pub")); len(fields) > 1 {
				name := "ssh_host_key_" + algorithm + "_public"
				found[name], found[name+"_keytype"] = fields[1], fields[0]
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}
