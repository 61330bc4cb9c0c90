package systemd

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gopack/internal/engine/systemd/systemdtest"
	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/module"
	"gopack/internal/moduletest"
)

const (
	sleeps  = "[Service]\nExecStart=/bin/sleep 1d\n"
	install = "[Install]\nWantedBy=multi-user.target\n"
)

func setUp(t *testing.T, m *module.Module) (*moduletest.Task, *systemdtest.Manager) {
	h := hosttest.New(t)
	return moduletest.New(h, m), systemdtest.New(h)
}

func same(t *testing.T, want, got any) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func called(t *testing.T, fake *systemdtest.Manager, want string) {
	t.Helper()
	same(t, want, strings.Join(fake.Calls(), ", "))
}

func warns(t *testing.T, result moduletest.Result, phrase string) {
	t.Helper()
	if !strings.Contains(result.Get("warnings").Raw, phrase) {
		t.Errorf("no warning holds %q: %s", phrase, result.Raw)
	}
}

func TestAUnitsLife(t *testing.T) {
	task, fake := setUp(t, Systemd)
	fake.Add("web.service", sleeps+"ExecReload=/bin/true\n"+install)
	result := task.Changes("{name: web, state: started, enabled: true}")
	called(t, fake, "enable web.service, daemon-reload, start web.service")
	same(t, `{"before":{"enabled":false,"state":"stopped"},"after":{"enabled":true,"state":"started"}}`, result.Get("diff").Raw)
	same(t, `["web","started",true,"inactive","active"]`, result.Get("[name,state,enabled,status.ActiveState,status_after.ActiveState]").Raw)

	same(t, true, task.Run("{name: web, state: restarted}").Changed() && task.Run("{name: web, state: reloaded}").Changed())
	called(t, fake, "restart web.service, reload web.service")
	task.Changes("{name: web, state: stopped, enabled: false}")
	called(t, fake, "disable web.service, daemon-reload, stop web.service")
	task.Changes("{name: web, masked: true}")
	task.Fails("{name: web, state: started}", "it is masked")
	task.Fails("{name: web, enabled: true}", "it is masked")
	called(t, fake, "mask web.service, daemon-reload")

	const unmask = "{name: web, masked: false, state: started}"
	same(t, `{"masked":false}`, task.Check(unmask).Get("diff.after").Raw)
	same(t, `{"masked":false,"state":"started"}`, task.Run(unmask).Get("diff.after").Raw)
	called(t, fake, "unmask web.service, daemon-reload, start web.service")
}

func TestAReloadComesFirstAndIsNoChange(t *testing.T) {
	task, fake := setUp(t, Systemd)
	task.Check("{daemon_reload: true}")
	called(t, fake, "")
	same(t, "{}", task.Unchanged("{daemon_reload: true, daemon_reexec: true}").Get("status").Raw)
	called(t, fake, "daemon-reload, daemon-reexecute")

	task.Fails("{name: web, state: started}", "Could not find the requested service web.service")
	task.Host.Write("/etc/systemd/system/web.service", sleeps)
	same(t, true, task.Run("{name: web, state: started, daemon_reload: true}").Changed())
	called(t, fake, "daemon-reload, start web.service")
}

func TestAReloadThatAKilledTaskMissedIsMadeUp(t *testing.T) {
	task, fake := setUp(t, Systemd)
	fake.Add("web.service", sleeps+install)
	fake.Set("web.service", "UnitFileState", "enabled")
	task.Unchanged("{name: web, enabled: false}")
	task.Unchanged("{name: web, enabled: false}")
	called(t, fake, "daemon-reload")
}

func TestATaskThatCannotWorkChangesNothing(t *testing.T) {
	task, fake := setUp(t, Systemd)
	fake.Add("web.service", sleeps+install)
	fake.Add("each@.service", sleeps+install)
	fake.SetState("web.service", "active")
	task.Host.Write("/etc/systemd/system/mine.service", sleeps)
	for arguments, phrase := range map[string]string{
		"{name: web, enabled: true, state: reloaded}": "no ExecReload",
		"{name: web, masked: true, enabled: true}":    "cannot be started or enabled",
		"{name: mine, masked: true}":                  "would replace its file",
		"{name: each@, state: started}":               "is a template",
		"{name: each@, enabled: true}":                "no DefaultInstance",
		"{name: none, enabled: true}":                 "Could not find the requested service",
		"{name: 'web*', state: started}":              "glob pattern",
		"{name: web, settle_time: -1}":                "settle_time must be",
		"{name: web, timeout: 0}":                     "timeout must be",
		"{name: web, linger: true}":                   "linger needs",
	} {
		same(t, false, task.Fails(arguments, phrase).Changed())
	}
	called(t, fake, "")
}

func TestAFailedJobIsExplained(t *testing.T) {
	task, fake := setUp(t, Systemd)
	fake.Add("web.service", "[Service]\nExecStart=/bin/false\n"+install)
	task.Host.Answer("journalctl", `{"_SYSTEMD_UNIT":"web.service","MESSAGE":"bad config"}`+"\n"+`{"_SYSTEMD_UNIT":"other.service","MESSAGE":"not ours"}`)
	result := task.Fails("{name: web, state: started, enabled: true}", "cannot start web.service (result: exit-code)", "bad config")
	// The unit was enabled before it failed.
	same(t, `[true,"web.service","exit-code",1,["bad config"]]`, result.Get("[changed,failed_unit,result,exit_status,journal]").Raw)

	fake.OnJob = func(_, _, _ string) error { return systemdtest.ErrDies }
	task.Fails("{name: web, state: started}", "did not stay up")
	same(t, false, task.Run("{name: web, state: started, settle_time: 0}").Failed())

	fake.OnJob = func(_, _, _ string) error { return systemdtest.ErrHang }
	same(t, "timeout", task.Fails("{name: web, state: started, timeout: 0.001}", "it is still activating").Get("result").Str)
	same(t, false, task.Run("{name: web, state: restarted, no_block: true}").Failed())
}

func TestAStartThatHasBegunIsAwaitedAndIsNoChange(t *testing.T) {
	task, fake := setUp(t, Systemd)
	fake.Add("web.service", sleeps)
	fake.SetState("web.service", "activating")
	same(t, "active", task.Unchanged("{name: web, state: started}").Get("status_after.ActiveState").Str)
}

func TestAMissingUnitFailsOnlyUnderThePeersName(t *testing.T) {
	task, fake := setUp(t, Systemd)
	warns(t, task.Unchanged("{name: none, state: stopped, enabled: false}"), "There is no unit none.service")
	task.Name = "ansible.builtin.systemd"
	same(t, false, task.Fails("{name: none, state: stopped}", "Could not find the requested service none: host").Changed())
	same(t, true, task.Fails("{name: none, state: stopped, masked: true}", "Could not find").Changed())
	called(t, fake, "mask none.service, daemon-reload")
}

func TestWithNoManagerSystemctlIsUsed(t *testing.T) {
	h := hosttest.New(t)
	h.Env = append(h.Env, "SYSTEMD_OFFLINE=1")
	task := moduletest.New(h, Systemd)
	task.Fails("{name: web, enabled: true}", "this host has no systemd")
	h.Answer("systemctl is-enabled", "disabled\n")
	h.Script("systemctl enable", func(host.Command) host.Output {
		h.Answer("systemctl is-enabled", "enabled\n")
		return host.Output{}
	})
	warns(t, task.Changes("{name: web, enabled: true, state: started, force: true}"), "neither started nor stopped")
	same(t, []string{"systemctl enable --no-ask-password --force -- web.service"}, h.Changes())
	task.Fails("{name: web, state: started, scope: global}", "has no manager")
}

func TestLingerStartsTheUsersManager(t *testing.T) {
	h := hosttest.New(t)
	h.UID = 1000
	h.Write("/etc/passwd", "core:x:1000:1000::"+h.Path("/home/core")+":/bin/sh\n")
	h.Write("/run/systemd/system/.keep", "")
	h.Write("/proc/self/status", "")
	task := moduletest.New(h, Systemd)
	const arguments = "{name: web, scope: user, state: started, linger: true}"
	task.Fails("{name: web, scope: user, state: started}", "set `linger: true`")
	same(t, true, task.Check(arguments).Changed())

	h.Fail("loginctl", 1, "Access denied")
	h.Fail("sudo -nl", 1, "")
	same(t, false, task.Fails(arguments, "cannot turn lingering on for core").Changed())

	var fake *systemdtest.Manager
	h.Answer("sudo -nl", "")
	h.Script("sudo -n -- loginctl --no-ask-password enable-linger -- core", func(host.Command) host.Output {
		h.Write("/var/lib/systemd/linger/core", "")
		fake = systemdtest.New(h)
		fake.Add("web.service", sleeps)
		return host.Output{}
	})
	same(t, true, task.Run(arguments).Changed())
	task.Unchanged(arguments)
	called(t, fake, "start web.service")
}

func TestServiceSleepsWithinARestart(t *testing.T) {
	task, fake := setUp(t, Service)
	task.Name = "ansible.builtin.service"
	fake.Add("web.service", sleeps)
	task.Changes("{name: web, state: started}")
	began := task.Host.Now()
	same(t, true, task.Run("{name: web, state: restarted, sleep: 60}").Changed())
	same(t, time.Minute, task.Host.Since(began))
	called(t, fake, "start web.service, stop web.service, start web.service")

	fake.OnJob = func(verb, _, _ string) error { return map[string]error{"start": errors.New("failed")}[verb] }
	same(t, true, task.Fails("{name: web, state: restarted, sleep: 1}").Changed())
	same(t, true, task.Run("{name: web, state: started, pattern: web}").Declined)
	same(t, nil, os.Remove(task.Host.Path("/run/systemd/system")))
	same(t, true, task.Run("{name: web, state: started}").Declined)
}

func TestServiceFacts(t *testing.T) {
	task, fake := setUp(t, ServiceFacts)
	task.Name = "ansible.builtin.service_facts"
	for _, name := range []string{"up", "broken", "idle", "each@"} {
		fake.Add(name+".service", sleeps+install)
	}
	fake.SetState("up.service", "active")
	fake.SetState("broken.service", "failed")
	fake.SetState("gone.service", "inactive")
	task.Host.Answer("service --status-all", " [ + ]  ssh\n [ ? ]  odd\n")
	got := map[string]string{}
	for name, fact := range task.Unchanged("{}").Get("ansible_facts.services").Map() {
		got[name] = fact.Get("source").Str + " " + fact.Get("state").Str + " " + fact.Get("status").Str
	}
	same(t, map[string]string{
		"up.service": "systemd running disabled", "broken.service": "systemd stopped failed", "gone.service": "systemd stopped not-found",
		"idle.service": "systemd inactive disabled", "each@.service": "systemd unknown disabled", "ssh": "sysv running ",
	}, got)
}

func TestAUnitIsDisabledBeforeItIsMasked(t *testing.T) {
	task, fake := setUp(t, Systemd)
	fake.Add("web.service", sleeps+install)
	task.Changes("{name: web, enabled: true}")
	task.Changes("{name: web, enabled: false, masked: true}")
	task.Changes("{name: web, masked: false}")
	task.Unchanged("{name: web, enabled: false}")
}
