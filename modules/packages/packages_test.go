package packages

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

func ran(t *testing.T, h *hosttest.Host, want ...string) {
	t.Helper()
	if difference := cmp.Diff(want, h.Changes()); difference != "" {
		t.Error(difference)
	}
}

// alpine has curl, which needs libcurl and has a newer version. Its answers have the form of apk 2.14's.
func alpine(t *testing.T) *hosttest.Host {
	h := hosttest.New(t)
	world, installed, outdated := []string{"curl"}, []string{"curl", "libcurl"}, true
	h.Write("/world", "curl\n")
	h.Script("apk", func(c host.Command) (output host.Output) {
		name, real := c.Argv[len(c.Argv)-1], !slices.Contains(c.Argv, "--simulate")
		have := slices.Contains(installed, name)
		switch verb := c.Argv[1]; {
		case verb == "info" && name == "-v":
			output.Stdout = "ca-certificates-bundle-20250619-r0\n"
		case verb == "info" && have:
			output.Stdout = name + "\n"
		case verb == "version":
			output.Stdout = "Installed:  Available:\ncurl-8.0-r0 " + map[bool]string{true: "<", false: "="}[outdated] + " 8.1-r0\n"
		case name == "unknown":
			output = host.Output{Status: 1, Stderr: "ERROR: unable to select packages:\n  unknown (no such package)"}
		case (verb == "upgrade" || slices.Contains(c.Argv, "--upgrade")) && outdated:
			output.Stdout, outdated = "(1/1) Upgrading curl (8.0-r0 -> 8.1-r0)\n", !real
		case verb == "add":
			output.Stdout = map[bool]string{false: "(1/1) Installing " + name + " (1.0-r0)\n"}[have]
			if real {
				world, installed = append(world, name), append(installed, name)
				h.Write("/world", strings.Join(world, "\n"))
			}
		case verb == "del" && name != "libcurl":
			output.Stdout = "(1/1) Purging " + name + " (1.0-r0)\n"
			installed = slices.DeleteFunc(installed, func(other string) bool { return real && other == name })
		case verb == "update":
			h.Write("/var/cache/apk/APKINDEX.1.tar.gz", "index")
		}
		return output
	})
	return h
}

func TestApk(t *testing.T) {
	h := alpine(t)
	task := moduletest.New(h, Apk)
	task.Unchanged("{world: $ROOT/world, name: curl}")
	if got := task.Changes("{world: $ROOT/world, name: [curl, git]}").Strings("packages"); !cmp.Equal(got, []string{"git"}) {
		t.Errorf("packages is %q", got)
	}
	task.Changes("{world: $ROOT/world, name: libcurl}")
	task.Changes("{world: $ROOT/world, name: curl, state: latest}")
	task.Changes("{name: git, state: absent}")
	ran(t, h, "apk add git", "apk add libcurl", "apk add --upgrade curl", "apk del --purge git")
	task.Fails("{world: $ROOT/world, name: unknown}", "no such package")
	task.Fails("{name: libcurl, state: absent}", "other packages need libcurl")

	task = moduletest.New(alpine(t), Apk)
	task.Changes("{update_cache: true}")
	task.Changes("{upgrade: true, update_cache: true}")
}

func TestApkWaitsForItsLock(t *testing.T) {
	h, tries := hosttest.New(t), 0
	h.Script("apk", func(host.Command) host.Output {
		if tries++; tries < 3 {
			return host.Output{Status: 99, Stderr: "ERROR: Unable to lock database: temporary error (try again later)"}
		}
		return host.Output{Stdout: "(1/1) Upgrading curl (8.0-r0 -> 8.1-r0)\n"}
	})
	if result := moduletest.New(h, Apk).Run("{upgrade: true}"); !result.Changed() || result.Failed() {
		t.Errorf("got %s", result.Raw)
	}
}

func TestPacmanWaitsForItsLockAndPlansAgain(t *testing.T) {
	h, tries, removedAfter := hosttest.New(t), 0, 3
	h.Script("pacman", func(c host.Command) host.Output {
		switch {
		case c.Changes:
			tries++
			return host.Output{Status: 1, Stderr: "error: failed to init transaction (unable to lock database)"}
		case tries == removedAfter:
			return host.Output{}
		}
		return host.Output{Stdout: "app 1.0\n"}
	})
	task := moduletest.New(h, Pacman)
	if result := task.Run("{name: app, state: absent}"); result.Changed() || result.Failed() || result.Get("stderr").Exists() {
		t.Errorf("got %s", result.Raw)
	}
	removedAfter = -1
	task.Fails("{name: app, state: absent}", "unable to lock database")
}

func TestFacts(t *testing.T) {
	h := alpine(t)
	h.Answer("rpm", "gpg-pubkey\t(none)\t1\t2\t(none)\nvim\t2\t9.0\t1\tx86_64\n")
	task := moduletest.New(h, Facts)
	want := `{"ca-certificates-bundle":[{"name":"ca-certificates-bundle","release":"r0","source":"apk","version":"20250619"}]}`
	if got := task.Unchanged("{}").Get("ansible_facts.packages").Raw; got != want {
		t.Error(got)
	}
	for core, want := range map[string]string{"2.19.1": "[null,2]", "2.22.0": `["None","2"]`} {
		task.Core = core
		if got := task.Unchanged("{manager: dnf}").Get("ansible_facts.packages.[gpg-pubkey.0.epoch,vim.0.epoch]").Raw; got != want {
			t.Errorf("%s: %s", core, got)
		}
	}
	task.Fails("{manager: pacman}", "Could not detect")
	task.Fails("{manager: brew}", "Unsupported package managers requested: brew")
	if h.Answer("qlist", ""); !task.Run("{strategy: all}").Declined {
		t.Error("Portage did not go to Python")
	}
}

func TestSnap(t *testing.T) {
	h := hosttest.New(t)
	listed := func(row string) { h.Answer("snap list", "Name Version Rev Tracking Publisher Notes\n"+row) }
	leaves := func(words string, revision int, channel, notes string) {
		h.Script(words, func(host.Command) host.Output {
			listed(fmt.Sprintf("lxd 5.21 %d %s canonical** %s\n", revision, channel, notes))
			return host.Output{}
		})
	}
	listed("")
	h.Answer("snap version", "snap    2.70\nseries  16\n")
	h.Script("snap set", func(host.Command) host.Output {
		h.Answer("snap get -d lxd", `{"ui": {"enable": true, "title": "a b"}, "port": 80}`)
		return host.Output{}
	})
	leaves("snap install", 1, "5.21/stable", "-")
	leaves("snap refresh --channel", 2, "latest/edge", "-")
	leaves("snap refresh --revision", 7, "latest/edge", "-")
	leaves("snap refresh --hold", 7, "latest/edge", "held")
	leaves("snap disable", 7, "latest/edge", "disabled,held")
	h.Script("snap remove", func(host.Command) host.Output { listed(""); return host.Output{} })

	task := moduletest.New(h, Snap)
	task.Changes("{name: lxd, channel: '5.21', options: [ui.enable=true, 'lxd:ui.title=a b', port=80]}")
	task.Changes("{name: lxd, channel: latest/edge}")
	task.Changes("{name: lxd, revision: 7}")
	task.Changes("{name: lxd, state: disabled}")
	if got := task.Changes("{name: [lxd, other], state: absent}").Strings("snaps_removed"); !cmp.Equal(got, []string{"lxd"}) {
		t.Errorf("snaps_removed is %q", got)
	}
	ran(t, h, "snap install --channel 5.21 lxd", "snap set lxd ui.enable=true ui.title=a b port=80", "snap refresh --channel latest/edge lxd",
		"snap refresh --revision 7 lxd", "snap refresh --hold lxd", "snap disable lxd", "snap remove lxd")
	h.Fail("snap install", 1, `error: This revision of snap "code" was published using classic confinement`)
	task.Fails("{name: code}", "classic confinement")
	task.Fails("{name: lxd, options: ['other:a=b']}", "not in the list")
}

func TestPipGetsWholeRequirements(t *testing.T) {
	h := hosttest.New(t)
	h.Answer("pip3", "")
	task := moduletest.New(h, Pip)
	task.Unchanged("{name: 'a>1,<2,b[x,y],~/c'}")
	task.Unchanged("{name: a, version: '1.0'}")
	ran(t, h, "/usr/bin/pip3 install a>1,<2 b[x,y] ~/c", "/usr/bin/pip3 install a==1.0")
	task.Fails("{name: [a, b], version: '1'}", "ambiguous")
}

func TestCheckModeWithAPipThatHasNoDryRun(t *testing.T) {
	h := hosttest.New(t)
	h.Fail("pip3 install", 2, "no such option: --dry-run")
	h.Answer("pip3 list", "Flask_Login==1.0\n")
	for name, want := range map[string]bool{"flask-login": false, "flask-login==1.0": false, "flask-login==1": true, "flask": true} {
		if got := moduletest.New(h, Pip).Check("{name: " + name + "}"); got.Failed() || got.Changed() != want {
			t.Errorf("%s: %s", name, got.Raw)
		}
	}
}
