package lxd

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd/lxdtest"
)

// failToStartWith makes the instance c end up stopped whenever it is started while it has this key. Then it calls after.
func (f *fixture) failToStartWith(key string, after func()) {
	f.Routes["PUT instances/c/state"] = func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if config, _ := f.Objects["instances/c"]["config"].(lxdtest.Object); config[key] == nil || !bytes.Contains(body, []byte("start")) {
			f.Serve(w, r)
			return
		}
		f.Objects["instances/c"]["status_code"] = api.Stopped
		after()
		lxdtest.Refuse(http.StatusInternalServerError, "no init")(w, r)
	}
}

const badRestart = "{name: c, state: restarted, config: {a: 2, bad: 1}, devices: {d: {type: none}}, profiles: [new]}"

func runningInstance() lxdtest.Object {
	return lxdtest.Object{"status_code": api.Running, "config": settings{"a": "1"}, "profiles": []string{"old"}}
}

func TestSettingsThatDoNotStartAreTakenBackAndOthersKept(t *testing.T) {
	f := newFixture(t)
	f.Objects["instances/c"] = runningInstance()
	f.failToStartWith("bad", func() { f.Objects["instances/c"]["config"].(lxdtest.Object)["theirs"] = "x" })
	if result := f.container.Fails(badRestart, "no init", "runs again with its former settings"); result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	f.holds("instances/c", "[status_code,config,devices,profiles]", `[103,{"a":"1","theirs":"x"},{},["old"]]`)

	f.failToStartWith("a", func() {})
	if result := f.container.Fails(badRestart, "does not start with those either"); !result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	f.container.Unchanged("{name: c, state: stopped, config: {a: 1}}")
}

func TestARollbackOutlastsTheServersTidyingUp(t *testing.T) {
	f, looks, starts := newFixture(t), 0, 0
	f.Objects["instances/c"] = runningInstance()
	f.failToStartWith("bad", func() {})
	f.Routes["GET instances/c/state"] = func(w http.ResponseWriter, r *http.Request) {
		if looks++; looks > 2 {
			f.Serve(w, r)
			return
		}
		if looks == 1 {
			lxdtest.Refuse(http.StatusInternalServerError, "Invalid PID -1")(w, r)
			return
		}
		f.Routes["PUT instances/c/state"] = func(w http.ResponseWriter, r *http.Request) {
			if starts++; starts == 1 {
				lxdtest.Refuse(http.StatusInternalServerError, "exit status 1")(w, r)
			} else {
				f.Serve(w, r)
			}
		}
		lxdtest.Answer("sync", `{"status_code": 103, "pid": -1}`)(w, r)
	}
	if result := f.container.Fails(badRestart, "runs again with its former settings"); result.Changed() || starts != 2 {
		t.Errorf("after %d starts, got %s", starts, result.Raw)
	}
	f.holds("instances/c", "[status_code,config]", `[103,{"a":"1"}]`)
}

func TestAStartThatIsRefusedAsAlreadyRunningWaitsForAProcess(t *testing.T) {
	f, starts := newFixture(t), 0
	f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Stopped}
	f.Routes["GET instances/c/state"] = lxdtest.Answer("sync", `{"status_code": 103, "pid": -1}`)
	f.Routes["PUT instances/c/state"] = func(w http.ResponseWriter, r *http.Request) {
		if starts++; starts == 3 {
			f.Routes["GET instances/c/state"] = lxdtest.Answer("sync", `{"status_code": 103, "pid": 7}`)
		}
		lxdtest.Refuse(http.StatusInternalServerError, "The instance is already running")(w, r)
	}
	if result := f.container.Run("{name: c}"); result.Failed() || starts != 3 {
		t.Errorf("after %d starts, got %s", starts, result.Raw)
	}
}

func TestARunThatWasKilledBeforeItsRollbackIsUndone(t *testing.T) {
	f, atKill := newFixture(t), t.TempDir()+"/root"
	f.Objects["instances/c"] = runningInstance()
	var left lxdtest.Object
	f.failToStartWith("bad", func() {
		if left = maps.Clone(f.Objects["instances/c"]); exec.Command("cp", "-a", f.host.Root, atKill).Run() != nil {
			t.Error("cannot copy the host")
		}
	})
	f.container.Fails(badRestart)
	if f.Objects["instances/c"] = left; os.RemoveAll(f.host.Root) != nil || os.Rename(atKill, f.host.Root) != nil {
		t.Fatal("cannot go back to the moment of the kill")
	}
	result := f.container.Run("{name: c}")
	if !slices.Equal(result.Strings("actions"), []string{"recovered c"}) || !strings.Contains(result.Get("warnings").Raw, "undone") {
		t.Errorf("got %s", result.Raw)
	}
	f.holds("instances/c", "[status_code,config,profiles]", `[103,{"a":"1"},["old"]]`)
}

func TestAnAddressThatComesLateUndoesNothing(t *testing.T) {
	f := newFixture(t)
	f.Objects["instances/c"] = runningInstance()
	f.Routes["GET instances/c/state"] = lxdtest.Answer("sync", "{}")
	f.container.Fails("{name: c, state: restarted, config: {a: 2}, wait_for_ipv4_addresses: true}", "no IPv4 address")
	f.holds("instances/c", "config", `{"a":"2"}`)
}

func TestAMissingInstanceIsStoppedIfItMayHaveBeenEphemeral(t *testing.T) {
	f := newFixture(t)
	if result := f.container.Unchanged("{name: c, state: stopped}"); !strings.Contains(result.Get("warnings").Raw, "no instance c") {
		t.Errorf("got %s", result.Raw)
	}
	f.container.Name = Container.Peers[0]
	f.container.Unchanged("{name: c, state: stopped, ephemeral: true}")
	f.container.Fails("{name: c, state: stopped}", "source is needed")
}

func TestCheckModeFollowsATokenFromTrustToRemote(t *testing.T) {
	f := newFixture(t, "certificate_token")
	task := "{name: hostb, token: " + f.trust.Check("{name: laptop}").Get("token").Str + "}"
	if result := f.remote.Check(task); result.Failed() || !result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	f.remote.Fails(task, "stand-in")
}
