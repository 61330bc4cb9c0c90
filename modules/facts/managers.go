package facts

import (
	"cmp"
	"path/filepath"
	"strings"
)

func packageManagerFacts(g *gatherer) facts { return facts{"pkg_mgr": g.packageManager()} }

func (g *gatherer) packageManager() string {
	switch family := identify(g.osRelease()).family; {
	case family == "Debian":
		return "apt"
	case family == "RedHat" && g.exists("/run/ostree-booted"):
		return "atomic_container"
	case family == "RedHat":
		switch dnf := cmp.Or(g.resolve("/usr/bin/dnf"), g.resolve("/usr/bin/microdnf")); {
		case dnf == "/usr/bin/dnf5":
			return "dnf5"
		case dnf != "":
			return "dnf"
		case g.exists("/usr/bin/yum"):
			return "yum"
		}
		return "unknown"
	}
	for _, manager := range [][2]string{
		{"/usr/bin/swupd", "swupd"}, {"/usr/bin/xbps-install", "xbps"}, {"/usr/bin/emerge", "portage"}, {"/sbin/apk", "apk"},
		{"/bin/opkg", "opkg"}, {"/usr/bin/pacman", "pacman"}, {"/usr/sbin/urpmi", "urpmi"}, {"/usr/bin/zypper", "zypper"},
		{"/usr/bin/apt-get", "apt"}, {"/usr/bin/dnf5", "dnf5"}, {"/usr/bin/dnf-3", "dnf"}, {"/usr/bin/yum", "dnf"},
		{"/usr/bin/rpm-ostree", "atomic_container"},
	} {
		if g.exists(manager[0]) {
			return manager[1]
		}
	}
	return "unknown"
}

func serviceManagerFacts(g *gatherer) facts { return facts{"service_mgr": g.serviceManager()} }

func (g *gatherer) serviceManager() string {
	// The name of process 1 tells the manager, unless it is init or a container's shell.
	if first := g.read("/proc/1/comm"); first != "" && first != "init" && !strings.HasSuffix(first, "sh") {
		return cmp.Or(map[string]string{"procd": "openwrt_init", "runit-init": "runit", "svscan": "svc", "openrc-init": "openrc"}[first], first)
	}
	switch {
	case g.bootedWithSystemd():
		return "systemd"
	case g.Has("initctl") && g.exists("/etc/init"):
		return "upstart"
	case g.exists("/sbin/openrc"):
		return "openrc"
	case g.Has("systemctl") && filepath.Base(g.resolve("/sbin/init")) == "systemd":
		return "systemd"
	case g.exists("/etc/init.d"):
		return "sysvinit"
	case g.exists("/etc/dinit.d"):
		return "dinit"
	}
	return "service"
}

func (g *gatherer) bootedWithSystemd() bool {
	return g.exists("/run/systemd/system") && g.Has("systemctl")
}

func systemdFacts(g *gatherer) facts {
	if !g.bootedWithSystemd() {
		return nil
	}
	output, _ := g.run("systemctl", "--version")
	lines := splitLines(output)
	if len(lines) < 2 {
		return nil
	}
	return facts{"systemd": facts{"version": number(strings.TrimPrefix(lines[0], "systemd ")), "features": lines[1]}}
}
