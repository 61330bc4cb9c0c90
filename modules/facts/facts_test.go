package facts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/host/hosttest"
	"gopack/internal/module"
)

func gathererAt(t *testing.T, root string) *gatherer {
	h := hosttest.New(t)
	h.Root = root
	return &gatherer{Host: h.Host, call: &module.Call{}, timeout: time.Minute}
}

// hostWith makes a host of these files. Content that starts with "->" makes a link.
func hostWith(t *testing.T, files map[string]string) *gatherer {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(content, "->"); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return gathererAt(t, root)
}

// expect checks that got has each key of the JSON object want, with that value.
func expect(t *testing.T, got any, want string) {
	t.Helper()
	var all, wanted map[string]any
	encoded, _ := json.Marshal(got)
	if json.Unmarshal(encoded, &all) != nil || json.Unmarshal([]byte(want), &wanted) != nil {
		t.Fatalf("not both JSON objects: %s and %s", encoded, want)
	}
	for key, fact := range wanted {
		if diff := cmp.Diff(fact, all[key]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

func TestAWholeLoadAverageIsAFloat(t *testing.T) {
	got, _ := json.Marshal(loadFacts(hostWith(t, map[string]string{"proc/loadavg": "0.00 3.00 1.25 1/99 7\n"})))
	if string(got) != `{"loadavg":{"15m":1.25,"1m":0.0,"5m":3.0}}` {
		t.Errorf("got %s", got)
	}
}

func TestDistributions(t *testing.T) {
	for fixture, want := range map[string]string{
		"debian": "Debian|Debian|12.5|bookworm", "ubuntu": "Ubuntu|Debian|24.04|noble",
		"fedora": "Fedora|RedHat|41|", "fedora-coreos": "Fedora|RedHat|41|", "flatcar": "Flatcar|Flatcar|4081.2.1|NA",
		"rhel": "RedHat|RedHat|9.4|Plow", "centos": "CentOS|RedHat|7.9|Core", "centos-stream": "CentOS|RedHat|9|Stream",
		"rocky": "Rocky|RedHat|9.4|Blue Onyx", "alma": "AlmaLinux|RedHat|9.4|Seafoam Ocelot", "amazon": "Amazon|RedHat|2023|NA",
		"alpine": "Alpine|Alpine|3.20.3|NA", "arch": "Archlinux|Archlinux|NA|NA",
		"leap": "openSUSE Leap|Suse|15.6|6", "sles": "SLES|Suse|15.6|6", "tumbleweed": "openSUSE Tumbleweed|Suse|20250101|",
	} {
		f := distributionFacts(gathererAt(t, "testdata/"+fixture))
		if got := fmt.Sprint(f["distribution"], "|", f["os_family"], "|", f["distribution_version"], "|", f["distribution_release"]); got != want {
			t.Errorf("%s: got %s, want %s", fixture, got, want)
		}
	}
}

func TestAnUnknownDistributionTakesTheFamilyThatItIsLike(t *testing.T) {
	g := hostWith(t, map[string]string{"usr/lib/os-release": "\ufeffNAME='Home Made'\r\nID=home\r\nID_LIKE=\"other ubuntu\"\r\nVERSION_ID=2.1"})
	expect(t, distributionFacts(g), `{"distribution": "Home Made", "os_family": "Debian", "distribution_major_version": "2"}`)
	if unknownDistribution(g) == "" {
		t.Error("a host with Python should have it gather")
	}
}

func TestManagers(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"atomic_container systemd": {"etc/os-release": "ID=fedora", "run/ostree-booted": "", "proc/1/comm": "systemd\n"},
		"dnf5 service":             {"etc/os-release": "ID=fedora", "usr/bin/dnf": "->dnf5", "usr/bin/dnf5": "", "proc/1/comm": "bash"},
		"apk openrc":               {"etc/os-release": "ID=alpine", "sbin/apk": "", "sbin/openrc": "", "proc/1/comm": "init"},
		"zypper systemd":           {"etc/os-release": "ID=opensuse-leap", "usr/bin/zypper": "", "usr/bin/apt-get": "", "proc/1/comm": "systemd\n"},
		"pacman sysvinit":          {"etc/os-release": "ID=arch", "usr/bin/pacman": "", "etc/init.d/x": "", "proc/1/comm": "init"},
		"dnf systemd":              {"etc/os-release": "ID=rocky", "usr/bin/dnf": "->dnf-3", "usr/bin/dnf-3": "", "proc/1/comm": "systemd\n"},
		"apt systemd":              {"etc/os-release": "ID=debian", "usr/bin/dnf5": "", "usr/bin/pacman": "", "proc/1/comm": "systemd\n"},
		"unknown runit":            {"etc/os-release": "ID=flatcar", "proc/1/comm": "runit-init"},
	} {
		if g := hostWith(t, files); g.packageManager()+" "+g.serviceManager() != want {
			t.Errorf("got %s %s, want %s", g.packageManager(), g.serviceManager(), want)
		}
	}
}

func TestEnforcingSELinux(t *testing.T) {
	g := hostWith(t, map[string]string{
		"sys/fs/selinux/enforce": "1", "sys/fs/selinux/policyvers": "33\n",
		"etc/selinux/config": "# SELINUX=disabled\nSELINUX=permissive\nSELINUXTYPE=mcs\n",
	})
	expect(t, selinuxFacts(g)["selinux"], `{"status": "enabled", "mode": "enforcing", "config_mode": "permissive", "type": "mcs", "policyvers": 33}`)
}

func TestProcessors(t *testing.T) {
	var twoSockets string
	for i := range 8 {
		twoSockets += fmt.Sprintf("processor\t: %d\nphysical id\t: %d\nsiblings\t: 4\ncpu cores\t: 2\n\n", i, i/4)
	}
	expect(t, hostWith(t, map[string]string{"proc/cpuinfo": twoSockets}).processors("x86_64"),
		`{"processor_count": 2, "processor_cores": 2, "processor_threads_per_core": 2, "processor_vcpus": 8}`)
	expect(t, hostWith(t, map[string]string{"proc/cpuinfo": strings.Repeat("processor\t: 0\nBogoMIPS\t: 50\n\n", 4)}).processors("aarch64"),
		`{"processor_count": 4, "processor_cores": 1, "processor_threads_per_core": 1, "processor_vcpus": 4}`)
}

func TestDisksAndMounts(t *testing.T) {
	g := hostWith(t, map[string]string{
		"sys/block/sda/size": "4194304", "sys/block/sda/queue/logical_block_size": "4096", "sys/block/sda/queue/scheduler": "none [bfq]",
		"sys/block/sda/sda1/size": "2048", "sys/block/sda/sda1/start": "34", "sys/block/sda/device/vpd_pg80": "\x00\x80\x00\x04 S12",
		"dev/sda1": "", "dev/disk/by-uuid/ab-cd": "->../../sda1", "dev/disk/by-id/wwn-0x5": "->../../sda",
		"proc/mounts": "proc /proc proc rw 0 0\n/dev/sda1 /my\\040disk ext4 rw 0 2\n", "my disk/file": "",
	})
	disk := g.blockDevices()["devices"].(facts)["sda"].(facts)
	expect(t, disk, `{"size": "2.00 GB", "sectors": 524288, "sectorsize": "4096", "scheduler_mode": "bfq", "wwn": "0x5", "serial": "S12"}`)
	expect(t, disk["partitions"].(facts)["sda1"], `{"size": "1.00 MB", "start": "34", "uuid": "ab-cd"}`)
	if mounts := g.mounts(); len(mounts) != 1 {
		t.Errorf("got %v, want one mount", mounts)
	} else {
		expect(t, mounts[0], `{"mount": "/my disk", "uuid": "ab-cd", "passno": 2}`)
	}
}

func TestAContainerWinsOverItsMachine(t *testing.T) {
	files := map[string]string{dmiDir + "sys_vendor": "QEMU\n"}
	expect(t, virtualizationFacts(hostWith(t, files)), `{"virtualization_type": "kvm", "virtualization_role": "guest"}`)
	files["proc/1/environ"] = "A=b\x00container=podman\x00"
	expect(t, virtualizationFacts(hostWith(t, files)),
		`{"virtualization_type": "podman", "virtualization_tech_guest": ["podman", "container", "kvm"], "virtualization_tech_host": []}`)
}

func TestSmallFiles(t *testing.T) {
	g := hostWith(t, map[string]string{
		"proc/cmdline":    `ro console=tty0 console=ttyS0 note="a b"`,
		"etc/resolv.conf": "; mine\r\nnameserver 192.0.2.1\r\nnameserver 192.0.2.2 # spare\r\nsearch a b\r\noptions ndots:2 rotate",
		"etc/hosts":       "127.0.0.1 localhost\n# 192.0.2.9 web old.example\n192.0.2.7 web web.example.org # here\n",
	})
	expect(t, commandLineFacts(g)["proc_cmdline"], `{"ro": true, "console": ["tty0", "ttyS0"], "note": "\"a b\""}`)
	expect(t, resolverFacts(g)["dns"], `{"nameservers": ["192.0.2.1", "192.0.2.2"], "search": ["a", "b"], "options": {"ndots": "2", "rotate": true}}`)
	if known, unknown := g.fullName("web"), g.fullName("db"); known != "web.example.org" || unknown != "db" {
		t.Errorf("got %s and %s", known, unknown)
	}
}

func TestDateTime(t *testing.T) {
	zone := time.FixedZone("IST", 5*3600+1800)
	expect(t, describeTime(time.Date(2023, 1, 1, 3, 4, 5, 6000, zone)), `{"weeknumber": "00", "weekday_number": "0", "epoch": "1672522445",
		"iso8601_micro": "2022-12-31T21:34:05.000006Z", "iso8601_basic": "20230101T030405000006", "tz": "IST", "tz_offset": "+0530"}`)
	expect(t, describeTime(time.Date(2024, 1, 1, 0, 0, 0, 0, zone)), `{"weeknumber": "01", "weekday": "Monday"}`)
}

func TestBadLocalFactsNameTheirCause(t *testing.T) {
	for text, cause := range map[string]string{
		"a=1": "line 1 is not", "[s]\na=1\nA=2": "line 3 repeats a key", "[s]\n[s]": "line 2 repeats a section",
		"{\"a\": 1,}": "neither JSON nor INI", "\xff\xfe[\x00": "not UTF-8",
	} {
		if _, err := parseFact(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %s", text, err, cause)
		}
	}
}

func TestFilter(t *testing.T) {
	for pattern, want := range map[string]bool{
		"eth0": true, "ansible_eth[0-2]": true, "*[]0]": true, "eth[!0]": false, "eth": false, "eth[0": false, "e.h0": false, "[z-a]": false, "é": false,
	} {
		if newFilter([]string{pattern}).matches("ansible_eth0") != want {
			t.Errorf("%s should match: %v", pattern, want)
		}
	}
	if narrowed := newFilter([]string{"ansible_service_mgr"}).narrow(families()); len(narrowed) != 1 {
		t.Errorf("one fact took %d families", len(narrowed))
	}
}
