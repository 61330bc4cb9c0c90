package debian

import (
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/moduletest"
)

const status = "dpkg\tamd64\t1\tadmin\tinstall\tinstalled\t\n" +
	"libc6\tamd64\t2.36\tlibs\tinstall\tinstalled\t\n" +
	"libc6\ti386\t2.36\tlibs\tinstall\tinstalled\t\n" +
	"vim\tamd64\t2:9.0~rc1-1\teditors\tinstall\tinstalled\teditor\n"

func TestWhatTheDatabaseAloneAnswers(t *testing.T) {
	h := aptHost(t)
	h.Answer("dpkg-query", status)
	task := moduletest.New(h, Apt)
	task.Unchanged("{name: ['libc6:amd64', 'libc6:i386=2.36', 'vim>=10', 'vim=2:9.0~rc1-1']}")
	task.Unchanged("{name: ['vim:i386', 'vim>=2:9.0', editor], state: absent}")
}

func TestAWildcardLeavesForeignPackagesAloneUnlessItNamesThem(t *testing.T) {
	for pattern, want := range map[string]string{"libc*": "-- libc6", "libc*:i386": "-- libc6:i386"} {
		h := aptHost(t)
		h.Answer("dpkg-query", status)
		h.Answer("apt-get -y", "")
		moduletest.New(h, Apt).Run("{state: absent, name: '" + pattern + "'}")
		if got := h.Changes(); len(got) != 1 || !strings.HasSuffix(got[0], want) {
			t.Errorf("%s ran %q", pattern, got)
		}
	}
}

func TestAptitudeUpgradesWhereItIsInstalled(t *testing.T) {
	h := aptHost(t)
	h.Answer("dpkg-query", status)
	h.Answer("apt-get -y", "")
	h.Answer("aptitude --simulate", "1 packages upgraded, 0 newly installed\nWould download/install/remove packages.\n")
	h.Script("aptitude -y", func(host.Command) host.Output {
		h.Answer("dpkg-query", strings.ReplaceAll(status, "2.36", "2.37"))
		return host.Output{}
	})
	task := moduletest.New(h, Apt)
	if !task.Check("{upgrade: full}").Changed() || !task.Run("{upgrade: full}").Changed() {
		t.Error("no change was reported")
	}
	task.Unchanged("{upgrade: full, force_apt_get: true}")
	if got := h.Changes(); !strings.HasSuffix(got[0], " full-upgrade") || !strings.HasSuffix(got[1], " dist-upgrade") {
		t.Errorf("ran %q", got)
	}
}

func TestACutDownloadInstallsNothingAndLeavesNoFile(t *testing.T) {
	h := aptHost(t)
	h.Answer("dpkg-query", status)
	moduletest.New(h, Apt).Fails("{deb: "+keyServer(t)+"/cut.deb}", "cannot download", "unexpected EOF")
	for path := range h.Files() {
		if strings.HasPrefix(path, "/tmp/") {
			t.Errorf("%s is left", path)
		}
	}
}

func TestAUserWhoIsNotRootIsToldOfBecome(t *testing.T) {
	h := aptHost(t)
	h.UID = 1000
	h.Answer("dpkg-query", status)
	h.Fail("apt-get -q update", 100, "E: Could not open lock file /var/lib/apt/lists/lock - open (13: Permission denied)")
	moduletest.New(h, Apt).Fails("{update_cache: true}", "Failed to lock apt", "become")
	if got := h.Changes(); len(got) != 1 {
		t.Errorf("ran %q", got)
	}
}
