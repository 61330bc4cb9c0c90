package lxd

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd/lxdtest"
)

func TestNothingStartsUnlessItIsAskedTo(t *testing.T) {
	for _, from := range []string{absent, stopped, started, frozen, broken} {
		for _, to := range []string{stopped, absent} {
			for _, ephemeral := range []bool{false, true} {
				actions := transitions(from, to, to != absent, ephemeral)
				if slices.Contains(actions, "start") || slices.Contains(actions, "restart") {
					t.Errorf("%s to %s: %v", from, to, actions)
				}
			}
		}
	}
	if got := transitions(started, stopped, true, true); !slices.Equal(got, []string{reconfigure, "stop"}) {
		t.Errorf("an instance that is to become lasting must not stop while it is ephemeral: %v", got)
	}
}

func TestTheLifeOfAnInstance(t *testing.T) {
	f := newFixture(t, "clustering")
	f.changes(f.container, "{name: c, state: frozen, source: {alias: a}, config: {a: 1, volatile.b: 2}, architecture: amd64, target: n2}", "create", "start", "freeze")
	f.holds("instances/c", "[architecture,profiles]", `["x86_64",null]`)
	if f.Changes[0] != "POST instances?target=n2" {
		t.Errorf("sent %v", f.Changes)
	}
	f.container.Unchanged("{name: c, state: frozen, config: {volatile.b: 3}, ignore_volatile_options: true}")
	result := f.changes(f.container, "{name: c, state: stopped, config: {a: null, c: true}, profiles: [], devices: {d: {type: none}}}", "unfreeze", "stop", reconfigure)
	f.holds("instances/c", "[config,profiles,devices]", `[{"c":"true","volatile.b":"2"},[],{"d":{"type":"none"}}]`)
	if result.Get("old_state").Str != frozen || result.Get("diff.after.instance.config").Raw != `{"c":"true"}` {
		t.Errorf("got %s", result.Raw)
	}
	f.changes(f.container, "{name: c, ephemeral: true}", reconfigure, "start")
	f.Objects["instances/c"]["expanded_config"] = settings{"security.protection.delete": "true"}
	f.container.Fails("{name: c, state: absent}", "protected")
	f.holds("instances/c", "status_code", "103")
	delete(f.Objects["instances/c"], "expanded_config")
	f.changes(f.container, "{name: c, state: absent}", "stop", "delete")
	f.container.Fails("{name: c}", "source is needed")
}

func TestARaceHalfWayKeepsTheOldStateAndTheActionsDone(t *testing.T) {
	f := newFixture(t)
	f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Running}
	f.Routes["PUT instances/c"] = func(w http.ResponseWriter, r *http.Request) {
		f.Objects["instances/c"]["description"] = "theirs"
		f.Serve(w, r)
	}
	result := f.container.Run("{name: c, state: stopped, config: {a: 1}}")
	if result.Get("old_state").Str != started || !slices.Equal(result.Strings("actions"), []string{"stop", reconfigure}) {
		t.Errorf("got %s", result.Raw)
	}
	f.holds("instances/c", "[description,config]", `["theirs",{"a":"1"}]`)
}

func TestWhatAKilledRunBeganIsNotDoneTwice(t *testing.T) {
	f := newFixture(t)
	f.Objects["operations/x"] = lxdtest.Object{"id": "x", "class": "task", "metadata": settings{"entity_url": "/1.0/instances/c"}}
	f.Routes["GET operations/x/wait"] = func(w http.ResponseWriter, r *http.Request) {
		f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Stopped}
		lxdtest.Answer("sync", `{"status_code": 200}`)(w, r)
	}
	if f.container.Unchanged("{name: c, state: stopped, source: {alias: a}}"); f.Changes != nil {
		t.Errorf("sent %v", f.Changes)
	}
}

func TestALongOperationIsWaitedOutAndItsReasonReported(t *testing.T) {
	f, rounds := newFixture(t), 0
	f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Stopped}
	f.Routes["PUT instances/c/state"] = lxdtest.Answer("async", `{"id": "x"}`)
	f.Routes["GET operations/x/wait"] = func(w http.ResponseWriter, r *http.Request) {
		if rounds++; rounds < 3 {
			lxdtest.Answer("sync", `{"status_code": 103}`)(w, r)
		} else {
			lxdtest.Answer("sync", `{"status_code": 400, "err": "no init"}`)(w, r)
		}
	}
	if result := f.container.Fails("{name: c}"); !strings.HasSuffix(result.Get("msg").Str, "start failed: no init") || result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
}

func TestOnlyASilentDownloadIsCancelled(t *testing.T) {
	const silent = `{"class": "task", "may_cancel": true, "metadata": {"download_progress": "7%"}, "status_code": 103}`
	for name, c := range map[string]struct {
		operation, limit string
		cancelled        bool
	}{
		"a silent download":  {silent, "", true},
		"a higher limit":     {silent, "3600", false},
		"no limit":           {silent, "0", false},
		"a slow download":    {strings.Replace(silent, "7%", "ROUND%", 1), "", false},
		"a silent unpacking": {strings.Replace(silent, "true", "false", 1), "", false},
	} {
		t.Run(name, func(t *testing.T) {
			f, rounds := newFixture(t), 0
			f.host.Env = append(f.host.Env, "GOPACK_IDLE_TIMEOUT="+c.limit)
			f.Routes["POST instances"] = lxdtest.Answer("async", `{"id": "x"}`)
			f.Routes["DELETE operations/x"] = lxdtest.Answer("sync", `{}`)
			f.Routes["GET operations/x/wait"] = func(w http.ResponseWriter, r *http.Request) {
				f.host.Sleep(time.Minute)
				operation := strings.Replace(c.operation, "ROUND", strconv.Itoa(rounds/5), 1)
				if rounds++; rounds == 30 {
					f.Objects["instances/c"], operation = lxdtest.Object{"status_code": api.Stopped}, `{"status_code": 200}`
				}
				lxdtest.Answer("sync", operation)(w, r)
			}
			result := f.container.Run("{name: c, state: stopped, source: {alias: a}}")
			explained := strings.Contains(result.Get("msg").Str, "no progress for 10m0s; to wait longer, set GOPACK_IDLE_TIMEOUT")
			if explained != c.cancelled || result.Get("failed").Bool() != c.cancelled || slices.Contains(f.Changes, "DELETE operations/x") != c.cancelled {
				t.Errorf("got %s after %v", result.Raw, f.Changes)
			}
		})
	}
}

func TestAStopIsJudgedByTheStateThatItLeaves(t *testing.T) {
	f := newFixture(t)
	f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Running}
	tooSlow := lxdtest.Refuse(http.StatusInternalServerError, "context deadline exceeded")
	f.Routes["PUT instances/c/state"] = tooSlow
	f.container.Fails("{name: c, state: stopped}", "raise timeout or set force_stop")
	f.Routes["PUT instances/c/state"] = func(w http.ResponseWriter, r *http.Request) {
		f.Objects["instances/c"]["status_code"] = api.Stopped
		tooSlow(w, r)
	}
	if result := f.changes(f.container, "{name: c, state: stopped}", "stop"); !strings.Contains(result.Get("warnings").Raw, "has stopped") {
		t.Errorf("got %s", result.Raw)
	}
}

func TestOnlyLXDsOwnDevicesNeedAnAddress(t *testing.T) {
	f := newFixture(t)
	f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Stopped, "expanded_devices": devices{"eth0": {"hwaddr": "AA"}}}
	f.Routes["GET instances/c/state"] = lxdtest.Answer("sync", `{"network": {"eth0": {"hwaddr": "aa"}, "docker0": {}}}`)
	const task = "{name: c, wait_for_ipv4_addresses: true, timeout: 2}"
	if result := f.container.Fails(task, "after 2s", "no IPv4 address on eth0;"); !result.Changed() {
		t.Errorf("the instance was started, but got %s", result.Raw)
	}
	f.Routes["GET instances/c/state"] = lxdtest.Answer("sync",
		`{"network": {"lo": {}, "docker0": {}, "eth0": {"hwaddr": "aa", "addresses": [{"family": "inet", "address": "192.0.2.1"}]}}}`)
	const want = `{"docker0":[],"eth0":["192.0.2.1"]}`
	if checked, ran := f.container.Check(task), f.container.Unchanged(task); checked.Get("addresses").Raw != want || ran.Get("addresses").Raw != want {
		t.Errorf("got %s and %s", checked.Raw, ran.Raw)
	}
}

func TestAnImageServerIsNamedByItsRemote(t *testing.T) {
	f := newFixture(t)
	for _, source := range []string{`{alias: "ubuntu:24.04"}`, "{server: ubuntu, alias: 24.04}", "{remote: ubuntu, alias: 24.04, type: image}"} {
		delete(f.Objects, "instances/c")
		f.changes(f.container, "{name: c, state: stopped, source: "+source+"}", "create")
		f.holds("instances/c", "source",
			`{"alias":"24.04","mode":"pull","protocol":"simplestreams","server":"https://cloud-images.ubuntu.com/releases","type":"image"}`)
	}
}

func TestAPrivateImageIsPulledWithASecretThatIsThenCancelled(t *testing.T) {
	builder, f := newFixture(t), newFixture(t)
	f.enrol("builder", builder.Server)
	builder.Objects["images/aliases/app"], builder.Objects["images/abc"] = lxdtest.Object{"target": "abc"}, lxdtest.Object{"fingerprint": "abc"}
	builder.Routes["POST images/abc/secret"] = lxdtest.Answer("async", `{"id": "x", "metadata": {"secret": "once"}}`)
	builder.Changes = nil
	f.container.Fails("{name: c, source: {alias: 'builder:none'}}", "cannot find the image none on the remote builder")
	f.changes(f.container, "{name: c, state: stopped, source: {alias: 'builder:app'}}", "create")
	f.holds("instances/c", "source.[server,fingerprint,secret,alias]", `["`+builder.URL+`","abc","once"]`)
	if !slices.Equal(builder.Changes, []string{"POST images/abc/secret", "DELETE operations/x"}) {
		t.Errorf("sent %v", builder.Changes)
	}
}

func TestACopyGetsItsOriginalsProfilesAndAMissingOneIsNamed(t *testing.T) {
	f := newFixture(t)
	f.Objects["instances/a/snapshots/s"] = lxdtest.Object{"profiles": []string{"web"}}
	f.changes(f.container, "{name: c, state: stopped, source: {type: copy, source: a/s}}", "create")
	f.holds("instances/c", "profiles", `["web"]`)
	f.Routes["PUT instances/c"] = lxdtest.Refuse(http.StatusNotFound, "Profile not found")
	f.container.Fails("{name: c, profiles: [db]}", "there is no profile db")
}
