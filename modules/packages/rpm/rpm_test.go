package rpm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func dnfHost(t *testing.T) *hosttest.Host {
	h := hosttest.New(t)
	h.Script("rpm --query", func(c host.Command) host.Output {
		switch c.Argv[len(c.Argv)-1] {
		case "--all":
			return host.Output{Stdout: "python3\t(none)\t3.12.1\t2.el9\tx86_64\ncurl-minimal\t1\t8.0\t1\tx86_64\n"}
		case "curl":
			return host.Output{Stdout: "curl-minimal\t1\t8.0\t1\tx86_64\n"}
		}
		return host.Output{Status: 1}
	})
	return h
}

func TestWhatTheDatabaseAloneAnswers(t *testing.T) {
	h := dnfHost(t)
	h.Fail("dnf", 1, "dnf was started")
	task := moduletest.New(h, Dnf)
	task.Unchanged("{name: [python3.x86_64, python3-3.12.1-2.el9, 'curl-minimal-1:8.0', 'python3 >= 3.9', 'python3 = 3.12.1', 'python3 < 3']}")
	task.Unchanged("{name: [python, python3.i686, python3-3.12, 'python3 > 3.12.1'], state: absent}")
	task.Fails("{name: 'python3 > 3.12.1'}", "dnf was started")
	if listed := task.Unchanged("{list: installed}"); listed.Get("rc").Exists() || listed.Get("results.1.envra").Str != "1:curl-minimal-8.0-1.x86_64" {
		t.Errorf("got %s", listed.Raw)
	}
	task.Fails("{name: --installroot=/x}", "dash")
	if !task.Run("{name: '@nodejs:20', state: absent}").Declined {
		t.Error("a module stream did not go to Python")
	}
}

func TestANameThatLooksInstalledIsStillInstalled(t *testing.T) {
	// The first looks like an old version of python3, and another package provides the second.
	for _, name := range []string{"python3-3to2", "curl"} {
		h := dnfHost(t)
		h.Answer("dnf", name+"\t0\t1.0\t1\tnoarch\tbase\n")
		moduletest.New(h, Dnf).Run("{name: " + name + "}")
		if got := h.Changes(); len(got) != 1 || !strings.HasSuffix(got[0], "install "+name) {
			t.Errorf("%s: ran %q", name, got)
		}
	}
}

func TestDnfGetsTheOptions(t *testing.T) {
	const arguments = "{name: '*', state: latest, security: true, nobest: true, skip_broken: true, disable_excludes: all, releasever: '9'," +
		" sslverify: false, cacheonly: true, allowerasing: true, disable_plugin: [a], conf_file: /c}"
	for program, flags := range map[string]string{
		"dnf":  "--setopt=strict=false --disableexcludes=all --disableplugin=a",
		"dnf5": "--setopt=skip_broken=true --setopt=disable_excludes=* --disable-plugin=a",
	} {
		h := dnfHost(t)
		h.Answer(program, "")
		moduletest.New(h, Dnf).Unchanged(arguments)
		for _, flag := range strings.Fields(flags + " --security --setopt=best=false --releasever=9 --setopt=sslverify=false --cacheonly --allowerasing --config=/c") {
			if got := h.Changes()[0]; !strings.Contains(got+" ", " "+flag+" ") {
				t.Errorf("%s lacks %s", got, flag)
			}
		}
	}
}

func TestDnfWaitsForItsLock(t *testing.T) {
	h := dnfHost(t)
	h.Fail("dnf", 200, "metadata already locked by 42")
	moduletest.New(h, Dnf).Fails("{name: vim, lock_timeout: 3}", "lock_timeout (3s)", "locked by 42")
	if got := len(h.Changes()); got != 4 {
		t.Errorf("tried %d times", got)
	}
}

func TestReadTable(t *testing.T) {
	added, removed := readTable(`Installing:
 a-long-name
               noarch 2:1.0-1 base 6.1 k
     replacing  old.noarch 1-1
Upgrading:
 vim           x86_64 0:9.1-1 base 4.0   B
   replacing vim x86_64 0:9.0-1 base 4.0   B
Removing dependent packages:
 gone          noarch 1-1.el9 @base  4  
Skipping packages with broken dependencies:
 broken        noarch 1-1 base 1 k
Installing Groups:
 Small Tools

Transaction Summary
`, []Package{{"vim", "", "9.0", "1", "x86_64"}})
	if got := fmt.Sprint(added, removed); got != "[a-long-name-2:1.0-1.noarch vim-9.1-1.x86_64] [vim-9.0-1.x86_64 gone-1-1.el9.noarch]" {
		t.Error(got)
	}
}

func TestRepoFilesKeepWhatIsNotOurs(t *testing.T) {
	const place = "reposdir: $ROOT/repos, file: a, name: a"
	const present, absent = "{" + place + ", description: A, baseurl: [u, v]}", "{" + place + ", state: absent}"
	for _, c := range []struct{ task, before, after string }{
		{present, "", "[a]\nbaseurl = u\n\tv\nname = A\n\n"},
		{present, "\ufeff[a]\r\n# why\r\nName=A\r\nenabled=0\r\n\r\n; b\r\n[b]\r\nx=1", "\ufeff[a]\r\n# why\r\nName=A\r\nbaseurl = u\r\n\tv\r\n\r\n; b\r\n[b]\r\nx=1"},
		{present, "[a]\nbaseurl=old\n  older\nname=A\n", "[a]\nbaseurl = u\n\tv\nname=A\n"},
		{present, "[b]\nname=caf\xe9", "[b]\nname=caf\xe9\n\n[a]\nbaseurl = u\n\tv\nname = A\n\n"},
		{absent, "# top\n[a]\n# inside\nname=A\n\n# about b\n[b]\nname=B\n", "# top\n# about b\n[b]\nname=B\n"},
	} {
		h := hosttest.New(t)
		h.Write("/repos/a.repo", c.before)
		moduletest.New(h, YumRepository).Changes(c.task)
		if got := h.Read("/repos/a.repo"); got != c.after {
			t.Errorf("%q became %q", c.before, got)
		}
	}
	h := hosttest.New(t)
	task := moduletest.New(h, YumRepository)
	h.Write("/repos/a.repo", "  [a]  \n  name = A \n  baseurl=u\n      v\n")
	task.Unchanged(present)
	task.Fails("{"+place+`, description: "A\ngpgcheck=0", baseurl: u}`, "description must be one line")
	h.Write("/repos/a.repo", "[a]\npassword=former\n")
	if result := task.Changes(present); strings.Contains(result.Raw, "former") {
		t.Errorf("the diff shows a password: %s", result.Raw)
	}
	h.Write("/repos/a.repo", "[a]\nnonsense\n")
	task.Fails(present, "line 2")
}

func TestOstree(t *testing.T) {
	h := hosttest.New(t)
	const booted = `{"booted": true, "requested-packages": ["vim"], "requested-local-packages": ["my-tool-1.0-1.noarch"]}`
	h.Answer("rpm-ostree status --json", `{"deployments": [`+booted+`]}`)
	h.Script("rpm-ostree install", func(host.Command) host.Output {
		h.Answer("rpm-ostree status --json", `{"deployments": [{"booted": false, "requested-packages": ["vim", "git"]}, `+booted+`]}`)
		return host.Output{Stdout: `Changes queued for next boot. Run "systemctl reboot" to start a reboot`}
	})
	task := moduletest.New(h, Ostree)
	if task.Unchanged("{name: [vim, my-tool]}").Get("needs_reboot").Bool() || !task.Changes("{name: git}").Get("needs_reboot").Bool() {
		t.Error("needs_reboot is wrong")
	}
	if want := []string{"rpm-ostree install --allow-inactive --idempotent --unchanged-exit-77 git"}; !cmp.Equal(h.Changes(), want) {
		t.Errorf("ran %q", h.Changes())
	}
	h.Fail("rpm-ostree install --apply-live", 77, "")
	task.Unchanged("{name: git, apply_live: true}")
	h.Fail("rpm-ostree uninstall", 1, "error: Transaction in progress")
	task.Fails("{name: git, state: absent}", "Transaction in progress")
}
