package facts

import (
	"cmp"
	"path/filepath"
	"strings"
)

func packageManagerFacts(h *host) facts { return facts{"pkg_mgr": h.packageManager()} }

func (h *host) packageManager() string {
	switch family := identify(h.osRelease()).family; {
	case family == "Debian":
		return "apt"
	case family == "RedHat" && h.exists("/run/ostree-booted"):
		return "atomic_container"
	case family == "RedHat":
		switch dnf := cmp.Or(h.resolve("/usr/bin/dnf"), h.resolve("/usr/bin/microdnf")); {
		case dnf == "/usr/bin/dnf5":
			return "dnf5"
		case dnf != "":
			return "dnf"
		case h.exists("/usr/bin/yum"):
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
		if h.exists(manager[0]) {
			return manager[1]
		}
	}
	return "unknown"
}

func serviceManagerFacts(h *host) facts { return facts{"service_mgr": h.serviceManager()} }

func (h *host) serviceManager() string {
	// A process 1 named init, or a container's shell, says nothing about the manager.
	if first := h.read("/proc/1/comm"); first != "" && first != "init" && !strings.HasSuffix(first, "sh") {
		return cmp.Or(map[string]string{"procd": "openwrt_init", "runit-init": "runit", "svscan": "svc", "openrc-init": "openrc"}[first], first)
	}
	switch {
	case h.bootedWithSystemd():
		return "systemd"
	case h.installed("initctl") && h.exists("/etc/init"):
		return "upstart"
	case h.exists("/sbin/openrc"):
		return "openrc"
	case h.installed("systemctl") && filepath.Base(h.resolve("/sbin/init")) == "systemd":
		return "systemd"
	case h.exists("/etc/init.d"):
		return "sysvinit"
	case h.exists("/etc/dinit.d"):
		return "dinit"
	}
	return "service"
}

func (h *host) bootedWithSystemd() bool {
	return h.exists("/run/systemd/system") && h.installed("systemctl")
}

func systemdFacts(h *host) facts {
	if !h.bootedWithSystemd() {
		return nil
	}
	output, _ := h.run("systemctl", "--version")
	lines := splitLines(output)
	if len(lines) < 2 {
		return nil
	}
	return facts{"systemd": facts{"version": number(strings.TrimPrefix(lines[0], "systemd ")), "features": lines[1]}}
}
