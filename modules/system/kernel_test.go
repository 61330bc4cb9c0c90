package system

import (
	"os"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func holds(h *hosttest.Host, path, wanted string) {
	h.T.Helper()
	if got := h.Read(path); got != wanted {
		h.T.Errorf("%s holds %q, not %q", path, got, wanted)
	}
}

func ran(h *hosttest.Host, wanted ...string) {
	h.T.Helper()
	if got := h.Changes(); !slices.Equal(got, wanted) {
		h.T.Errorf("ran %q, not %q", got, wanted)
	}
}

// sysctlHost has vm.swappiness at 60. Loading a file sets it to 10, and then calls afterLoading.
func sysctlHost(t *testing.T, afterLoading func() host.Output) (*hosttest.Host, *moduletest.Task) {
	h := hosttest.New(t)
	h.Write("/proc/sys/vm/swappiness", "60\n")
	h.Script("sysctl -p", func(host.Command) host.Output {
		h.Write("/proc/sys/vm/swappiness", "10\n")
		return afterLoading()
	})
	return h, moduletest.New(h, Sysctl)
}

const swappiness = "{name: vm.swappiness, value: 10, sysctl_file: $ROOT/etc/sysctl.conf}"

func TestSysctlChangesOnlyItsOwnLine(t *testing.T) {
	h, task := sysctlHost(t, func() host.Output { return host.Output{} })
	h.Write("/etc/sysctl.conf", "\ufeff; note\r\na.b = 1\r\na.b = 2\r\n#vm.swappiness=1\r\n  vm/swappiness = 5\r\nz=1")
	task.Changes(swappiness)
	holds(h, "/etc/sysctl.conf", "\ufeff; note\r\na.b = 1\r\na.b = 2\r\n#vm.swappiness=1\r\nvm.swappiness=10\r\nz=1\r\n")
	ran(h, "sysctl -p "+h.Path("/etc/sysctl.conf"))
}

func TestSysctlRecoversFromAKill(t *testing.T) {
	h, task := sysctlHost(t, func() host.Output { hosttest.Kill(); return host.Output{} })
	h.Write("/etc/sysctl.conf", "# mine\n")
	task.Run(swappiness)
	holds(h, "/etc/sysctl.conf", "# mine\nvm.swappiness=10\n")
	task.Run("{name: a.b, state: absent, sysctl_file: $ROOT/etc/sysctl.conf}")
	holds(h, "/etc/sysctl.conf", "# mine\n")
	holds(h, "/proc/sys/vm/swappiness", "60\n")
}

func TestSysctlSeesAnErrorBehindStatusZero(t *testing.T) {
	h, task := sysctlHost(t, func() host.Output { return host.Output{Stderr: "sysctl: setting key \"a.b\": Invalid argument\n"} })
	h.Write("/etc/sysctl.conf", "a.b=x\n")
	if task.Fails(swappiness, "Failed to reload sysctl", "a.b").Changed() {
		t.Error("all was put back, so nothing changed")
	}
	holds(h, "/etc/sysctl.conf", "a.b=x\n")
}

func TestSysctlFindsInterfacesWithDotsAndWildcards(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/proc/sys/net/conf/eth0.10/on", "1\n")
	h.Write("/proc/sys/net/conf/lo/on", "1\n")
	h.Write("/s", "net.conf.eth0/10.on=1\nnet.conf.*.on=1\n")
	task := moduletest.New(h, Sysctl)
	task.Unchanged("{name: net.conf.eth0/10.on, value: 1, sysctl_file: $ROOT/s}")
	task.Unchanged("{name: 'net.conf.*.on', value: 1, sysctl_file: $ROOT/s}")
}

func TestModprobeKeepsOtherLinesOfItsFile(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/proc/modules", "kvm_intel 1 0\n")
	h.Answer("modprobe", "")
	h.Write("/etc/modprobe.d/kvm-intel.conf", "# mine\nsoftdep kvm-intel pre: x\noptions kvm_intel nested=0\n")
	h.Write("/etc/modules-load.d/all.conf", "a\r\nkvm_intel # note\r\n")
	task := moduletest.New(h, Modprobe)
	task.Changes("{name: kvm-intel, params: nested=1 flag, persistent: present}")
	holds(h, "/etc/modprobe.d/kvm-intel.conf", "# mine\nsoftdep kvm-intel pre: x\noptions kvm-intel nested=1\noptions kvm-intel flag\n")
	task.Changes("{name: kvm-intel, persistent: absent}")
	holds(h, "/etc/modules-load.d/all.conf", "a\r\n#kvm_intel # note\r\n")
	ran(h)
}

func TestModprobeOfAnAliasIsNoChange(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/proc/modules", "ext4 1 0\n")
	h.Answer("modprobe fs-ext4", "")
	if warnings := moduletest.New(h, Modprobe).Unchanged("{name: fs-ext4}").Strings("warnings"); len(warnings) != 1 {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestSEBooleanIsRecordedOnceUnderItsNewName(t *testing.T) {
	h := hosttest.New(t)
	h.Write(selinuxEnforce, "1")
	h.Write(selinuxConfig, "SELINUXTYPE=mls\n")
	h.Write("/etc/selinux/mls/booleans.subs_dist", "old_web web\n")
	h.Write("/sys/fs/selinux/booleans/web", "1 1")
	h.Script("setsebool -P", func(host.Command) host.Output {
		h.Write("/var/lib/selinux/mls/active/booleans.local", "# generated\nweb=1\n")
		return host.Output{}
	})
	h.Answer("setsebool web", "")
	task := moduletest.New(h, SEBoolean)
	task.Changes("{name: old_web, state: true, persistent: true}")
	h.Write("/sys/fs/selinux/booleans/web", "0 0")
	task.Run("{name: web, state: true, persistent: true}")
	ran(h, "setsebool -P web 1", "setsebool web 1")
}

func TestSELinuxFileIsBackIfTheBootEntriesFail(t *testing.T) {
	h := hosttest.New(t)
	h.Write(selinuxEnforce, "1")
	h.Write(selinuxConfig, "SELINUX=enforcing\n")
	h.Answer("grubby --info=ALL", "args=\"ro\"\n")
	h.Fail("grubby --update-kernel=ALL", 1, "/boot is read-only")
	moduletest.New(h, SELinux).Fails("{state: disabled, update_kernel_param: true, configfile: $ROOT/etc/selinux/config}", "read-only")
	holds(h, selinuxConfig, "SELINUX=enforcing\n")
	holds(h, selinuxEnforce, "1")
}

func TestSELinuxMendsLinesThatTheSystemCannotRead(t *testing.T) {
	for _, line := range []string{"SELINUX = disabled", `SELINUX="disabled"`} {
		h := hosttest.New(t)
		h.Write(selinuxConfig, line+"\n")
		moduletest.New(h, SELinux).Changes("{state: disabled, configfile: $ROOT/etc/selinux/config}")
		holds(h, selinuxConfig, "SELINUX=disabled\n")
	}
}

func timezoneHost(t *testing.T) (*hosttest.Host, *moduletest.Task) {
	h := hosttest.New(t)
	h.Write(zoneFolder+"Asia/Tokyo", "TZif Tokyo")
	h.Write(zoneFolder+"zone.tab", "# no zone")
	h.Write(localtime, "TZif other")
	return h, moduletest.New(h, Timezone)
}

func TestTimezoneWithoutSystemd(t *testing.T) {
	for path, contents := range map[string][2]string{
		"/etc/timezone":        {"Etc/UTC\n", "Asia/Tokyo\n"},
		"/etc/sysconfig/clock": {"# mine\nTIMEZONE=\"UTC\"\n", "# mine\nTIMEZONE=\"Asia/Tokyo\"\n"},
	} {
		h, task := timezoneHost(t)
		h.Fail("timedatectl", 1, "System has not been booted with systemd")
		h.Write(path, contents[0])
		task.Changes("{name: Asia/Tokyo}")
		holds(h, path, contents[1])
		if target, _ := os.Readlink(h.Path(localtime)); !strings.HasSuffix(target, "Asia/Tokyo") {
			t.Errorf("the link leads to %q", target)
		}
		task.Fails("{name: zone.tab}", "is not available")
	}
}

func TestHardwareClock(t *testing.T) {
	for _, command := range []string{"timedatectl set-local-rtc yes", "hwclock --systohc --localtime"} {
		h, task := timezoneHost(t)
		h.Write("/etc/default/rcS", "UTC=yes\n")
		h.Script(command, func(host.Command) host.Output {
			h.Write("/etc/adjtime", "0.0 0 0\n0\nLOCAL\n")
			return host.Output{}
		})
		wanted := "UTC=no\n"
		if strings.HasPrefix(command, "timedatectl") {
			h.Answer("timedatectl status", "")
			wanted = "UTC=yes\n"
		}
		task.Changes("{hwclock: local}")
		ran(h, command)
		holds(h, "/etc/default/rcS", wanted)
	}
}

func TestHostnameWithoutSystemd(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/etc/alpine-release", "3\n")
	h.Write("/etc/hosts", "127.0.1.1 web.example.com web\n")
	h.Write("/etc/hostname", "# mine\nold\n")
	h.Write(kernelHostname, "old\n")
	h.Script("hostname", func(c host.Command) host.Output {
		h.Write(kernelHostname, c.Argv[1])
		return host.Output{}
	})
	result := moduletest.New(h, Hostname).Changes("{name: web}")
	holds(h, "/etc/hostname", "# mine\nweb\n")
	if domain := result.Get("ansible_facts.ansible_domain").Str; domain != "example.com" {
		t.Errorf("the domain is %q", domain)
	}
}
