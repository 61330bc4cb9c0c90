package systemd

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"gopack/internal/host"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

const (
	webPath = "/etc/systemd/system/web.service"
	other   = "[Service]\nExecStart=/bin/sleep 2d\n"
	fails   = "[Service]\nExecStart=/bin/false\n"
	nice    = `dropins: [{name: nice, content: "[Service]\nNice=3\n"}]`
)

func web(content string, more ...string) string {
	return fmt.Sprintf("{name: web, content: %q, %s}", content, strings.Join(more, ", "))
}

// stored returns the files and links below /etc and /var. Empty folders are left out.
func stored(h *hosttest.Host) map[string]string {
	files := h.Files()
	for path, content := range files {
		if content[0] == 'd' || (!strings.HasPrefix(path, "/etc/") && !strings.HasPrefix(path, "/var/")) {
			delete(files, path)
		}
	}
	return files
}

func recordOf(h *hosttest.Host) string {
	digest := sha256.Sum256([]byte(h.Path(webPath)))
	return fmt.Sprintf("/var/lib/gopack/units/web.service.%x.json", digest[:4])
}

// killAfterReload stops the task when the new files are written and loaded.
func killAfterReload(t *testing.T, task *moduletest.Task, arguments string) {
	t.Helper()
	task.Host.Script("systemd-analyze", func(host.Command) host.Output { hosttest.Kill(); return host.Output{} })
	same(t, true, task.Run(arguments).Get("exception").Exists())
	task.Host.Answer("systemd-analyze", "")
}

func TestInstallChangeAndRemove(t *testing.T) {
	task, fake := setUp(t, Unit)
	h, empty := task.Host, stored(task.Host)
	result := task.Changes(web(sleeps+install, nice, "state: started, enabled: true"))
	called(t, fake, "daemon-reload, enable web.service, daemon-reload, start web.service")
	same(t, []string{"web.service", h.Path(webPath), "active"}, result.Strings("[unit,path,status_after.ActiveState]"))
	same(t, "-rw-r--r-- "+sleeps+install, h.Files()[webPath])
	same(t, `-rw------- {"main":true,"dropins":["nice.conf"],"together":true}`, h.Files()[recordOf(h)])

	task.Changes(web(other + "[Install]\nWantedBy=graphical.target\n"))
	called(t, fake, "disable web.service, daemon-reload, daemon-reload, enable web.service, daemon-reload, restart web.service")
	same(t, []bool{true, false, false}, []bool{
		h.Files()["/etc/systemd/system/graphical.target.wants/web.service"] != "",
		h.Files()["/etc/systemd/system/multi-user.target.wants/web.service"] != "", h.Files()[webPath+".d"] != "",
	})

	task.Changes("{name: web, state: absent, enabled: true}")
	called(t, fake, "stop web.service, disable web.service, daemon-reload, daemon-reload")
	same(t, empty, stored(h))
}

func TestOnlyOurFilesAreRemoved(t *testing.T) {
	task, fake := setUp(t, Unit)
	h := task.Host
	h.Write(webPath, sleeps)
	h.Write(webPath+".d/theirs.conf", "[Service]\n")
	theirs := stored(h)
	task.Changes("{name: web, " + nice + "}")
	task.Changes("{name: web, state: absent}")
	warns(t, task.Unchanged("{name: web, state: absent}"), "did not write it")
	same(t, theirs, stored(h))
	called(t, fake, "daemon-reload, daemon-reload")

	// A file that is right already becomes ours.
	task.Unchanged(web(sleeps))
	task.Changes("{name: web, state: absent}")
	same(t, "", h.Files()[webPath])
}

func TestAFailureIsRolledBack(t *testing.T) {
	for name, c := range map[string]struct {
		content, phrase string
		jobs            []string
	}{
		"content that does not load": {"[Service]\nUser=core\n", "systemd cannot load web.service", nil},
		"a unit that does not start": {fails, "cannot restart web.service", []string{"restart web.service", "restart web.service"}},
	} {
		t.Run(name, func(t *testing.T) {
			task, fake := setUp(t, Unit)
			task.Changes(web(sleeps+install, "state: started, enabled: true"))
			before := stored(task.Host)
			fake.Calls()
			same(t, false, task.Fails(web(c.content, nice), c.phrase, "were put back").Changed())
			same(t, before, stored(task.Host))
			same(t, "active", fake.State("web.service"))
			jobs := slices.DeleteFunc(fake.Calls(), func(call string) bool { return !strings.Contains(call, "start") && !strings.Contains(call, "stop") })
			same(t, strings.Join(c.jobs, ","), strings.Join(jobs, ","))
		})
	}
}

func TestANewUnitThatFailsLeavesNothing(t *testing.T) {
	task, fake := setUp(t, Unit)
	empty := stored(task.Host)
	result := task.Fails(web(fails+install, nice, "state: started, enabled: true"), "were put back")
	same(t, `[false,1]`, result.Get("[changed,exit_status]").Raw)
	same(t, empty, stored(task.Host))
	same(t, "inactive", fake.State("web.service"))
}

func TestAnOldUnitThatNoLongerStartsBlocksNothing(t *testing.T) {
	task, fake := setUp(t, Unit)
	task.Changes(web(fails))
	fake.SetState("web.service", "active")
	same(t, true, task.Fails(web(fails+"Nice=1\n"), "could not be put back").Changed())
	same(t, fails, task.Host.Read(webPath))
	task.Changes(web(sleeps, "state: started"))
}

func TestWhatWentDownWithTheUnitComesBack(t *testing.T) {
	task, fake := setUp(t, Unit)
	task.Changes(web(sleeps, "state: started"))
	fake.Add("app.service", sleeps)
	fake.SetState("app.service", "active")
	fake.Set("web.service", "RequiredBy", []string{"app.service"})
	runJob := fake.OnJob
	fake.OnJob = func(verb, name, text string) error {
		if name == "web.service" {
			fake.SetState("app.service", "inactive")
		}
		return runJob(verb, name, text)
	}
	task.Fails(web(fails), "were put back")
	same(t, "active", fake.State("app.service"))
}

func TestEachTypeOfUnitIsRestartedInItsOwnWay(t *testing.T) {
	for name, want := range map[string]string{
		"a.socket":   ", stop a@1.service, restart a.socket, start a@1.service",
		"a.mount":    ", reload a.mount",
		"a@.service": ", restart a@1.service",
		"a.target":   "",
	} {
		task, fake := setUp(t, Unit)
		const text = sleeps + "[Mount]\nType=tmpfs\n"
		fake.Add("a@.service", sleeps)
		task.Changes(fmt.Sprintf("{name: %s, content: %q}", name, text))
		for _, running := range []string{"a.socket", "a.mount", "a@1.service", "a.target"} {
			fake.SetState(running, "active")
		}
		fake.Set("a.socket", "Triggers", []string{"a@1.service"})
		fake.Set("a.mount", "Type", "tmpfs")
		fake.Calls()
		task.Changes(fmt.Sprintf("{name: %s, content: %q}", name, text+"# new\n"))
		called(t, fake, "daemon-reload"+want)
	}
}

func TestTheRunAfterAKillUndoesAndPlansAgain(t *testing.T) {
	task, fake := setUp(t, Unit)
	old := web(sleeps+install, "state: started, enabled: true")
	task.Changes(old)
	before := stored(task.Host)
	killAfterReload(t, task, web(other, nice))
	same(t, other, task.Host.Read(webPath))
	same(t, true, task.Check(old).Changed())

	fake.Calls()
	result := task.Run(old)
	same(t, `[true]`, result.Get("[changed,failed]").Raw)
	warns(t, result, "has now been undone")
	same(t, before, stored(task.Host))
	// The unit still runs on the old files, so it is not restarted.
	called(t, fake, "daemon-reload, enable web.service, daemon-reload")

	killAfterReload(t, task, web(other))
	same(t, true, task.Run(web(other)).Changed())
	task.Unchanged(web(other, "state: started"))
}

func TestADeploymentOfTheFirstReleaseThatWasCutOffIsUndone(t *testing.T) {
	task, fake := setUp(t, Unit)
	h, old := task.Host, web(sleeps+install, "state: started, enabled: true")
	task.Changes(old)
	before := stored(h)

	h.Write(webPath, other+install)
	h.Write(webPath+".d/nice.conf", "[Service]\nNice=3\n")
	h.Write(recordOf(h), fmt.Sprintf(`{"main":true,"dropins":["nice.conf"],"together":true,"undo":{"files":[`+
		`{"path":%q,"exists":true,"content":%q,"mode":420},{"path":%q,"exists":false}],`+
		`"unit":"web.service","running":["web.service"],"enabled":true,"record":{"main":true}}}`,
		h.Path(webPath), base64.StdEncoding.EncodeToString([]byte(sleeps+install)), h.Path(webPath+".d/nice.conf")))
	fake.SetState("web.service", "inactive")
	same(t, true, task.Check(old).Changed())
	same(t, true, task.Fails(web(fails), "were put back").Changed())
	same(t, before, stored(h))
	same(t, "active", fake.State("web.service"))
	task.Unchanged(old)
}

func TestAQuadlet(t *testing.T) {
	task, fake := setUp(t, Unit)
	const text = `{name: c.container, content: "[Container]\nImage=a\n%s", %s}`
	task.Fails(fmt.Sprintf(text, "", ""), "need Podman 4.4")
	fake.InstallQuadlet("4.9.3")
	task.Fails(fmt.Sprintf(text, "", nice), "need Podman 5 or later")
	task.Fails(fmt.Sprintf(text, "", "enabled: true"), "only by its [Install] section")
	same(t, "c.service", task.Changes(fmt.Sprintf(text, "", "state: started")).Get("unit").Str)
	task.Changes(fmt.Sprintf(text, "ServiceName=d", ""))
	called(t, fake, "daemon-reload, start c.service, stop c.service, daemon-reload, start d.service")

	fake.Add("taken.service", sleeps)
	fake.SetState("taken.service", "active")
	task.Fails(fmt.Sprintf(text, "ServiceName=taken", ""), "hides that", "were put back")
	same(t, []string{"active", "active"}, []string{fake.State("d.service"), fake.State("taken.service")})
	task.Changes("{name: c.container, state: absent}")
	same(t, "inactive", fake.State("d.service"))
}

func TestBadInputWritesNothing(t *testing.T) {
	task, _ := setUp(t, Unit)
	h := task.Host
	h.Write(recordOf(h), "{")
	h.Write("/etc/systemd/system/.keep", "")
	same(t, nil, os.Symlink(os.DevNull, h.Path("/etc/systemd/system/masked.service")))
	same(t, nil, os.Symlink("elsewhere", h.Path("/etc/systemd/system/linked.service")))
	before := stored(h)
	for arguments, phrase := range map[string]string{
		"{name: a}":                                      "nothing is asked",
		"{name: ../a, content: x}":                       "slash",
		"{name: 'a $(b)', content: x}":                   "no unit name",
		"{name: a, content: ' '}":                        "empty",
		`{name: a, content: "\0"}`:                       "UTF-8",
		"{name: masked, content: x}":                     "is masked",
		"{name: linked, content: x}":                     "is a link to elsewhere",
		"{name: web, content: x}":                        "is damaged",
		"{name: a, dropins: [{name: ../a, content: x}]}": "no name for a drop-in",
		"{name: a, dropins: [{name: a, content: x}, {name: a.conf, content: x}]}": "twice",
	} {
		same(t, false, task.Fails(arguments, phrase).Changed())
	}
	same(t, before, stored(h))
}

func TestRemovingAQuadletSaysWhatStays(t *testing.T) {
	task, fake := setUp(t, Unit)
	fake.InstallQuadlet("5.8.2")
	task.Changes(`{name: data.volume, content: "[Volume]\n"}`)
	warns(t, task.Changes("{name: data.volume, state: absent}"), "The volume systemd-data stays")
	task.Changes(`{name: a.network, content: "[Network]\nNetworkName=lan\n"}`)
	warns(t, task.Check("{name: a.network, state: absent}"), "The network lan stays")
	task.Changes(`{name: a.network, content: "[Network]\nNetworkDeleteOnStop=true\n"}`)
	same(t, false, task.Changes("{name: a.network, state: absent}").Get("warnings").Exists())
}
