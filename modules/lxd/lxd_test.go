package lxd

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"gopack/internal/engine/lxd/lxdtest"
	"gopack/internal/host/hosttest"
	"gopack/internal/moduletest"
)

// fixture is a host with a local server, and a task for each module.
type fixture struct {
	*testing.T
	*lxdtest.Server
	host                                       *hosttest.Host
	container, profile, project, remote, trust *moduletest.Task
}

func newFixture(t *testing.T, extensions ...string) *fixture {
	h := hosttest.New(t)
	return &fixture{
		T: t, Server: lxdtest.New(h, extensions...), host: h,
		container: moduletest.New(h, Container), profile: moduletest.New(h, Profile), project: moduletest.New(h, Project),
		remote: moduletest.New(h, Remote), trust: moduletest.New(h, Trust),
	}
}

// changes asserts that the task changes something once, by these actions.
func (f *fixture) changes(task *moduletest.Task, arguments string, actions ...string) moduletest.Result {
	f.Helper()
	result := task.Changes(arguments)
	if !slices.Equal(result.Strings("actions"), actions) {
		f.Errorf("%s: wanted %v, got %s", arguments, actions, result.Raw)
	}
	return result
}

// holds asserts on a part of one of the server's objects, as JSON.
func (f *fixture) holds(object, part, want string) {
	f.Helper()
	encoded, _ := json.Marshal(f.Objects[object])
	if got := gjson.GetBytes(encoded, part).Raw; got != want {
		f.Errorf("%s of %s is %s, not %s", part, object, got, want)
	}
}

// enrol adds the server as a remote.
func (f *fixture) enrol(name string, server *lxdtest.Server) moduletest.Result {
	f.Helper()
	return f.remote.Changes("{name: " + name + ", url: '" + server.URL + "', accept_certificate: true, password: " + lxdtest.Password + "}")
}

func TestProfile(t *testing.T) {
	f := newFixture(t)
	const update = "apply_profile_configs"
	created := f.changes(f.profile, "{name: p, description: mine, config: {a: 1, b: true}, devices: {srv: {type: disk}}, project: x}", "create")
	if created.Get("old_state").Str != "absent" || created.Get("diff.after.config.b").Str != "true" || f.Changes[0] != "POST profiles?project=x" {
		t.Errorf("got %s after %v", created.Raw, f.Changes)
	}
	f.changes(f.profile, "{name: p, config: {b: false}}", update)
	f.changes(f.profile, "{name: p, config: {c: 3}, devices: {srv: {readonly: true}}, merge_profile: true}", update)
	f.changes(f.profile, "{name: p, new_name: q, description: ''}", update, "rename")
	f.holds("profiles/q", "[description,config,devices]", `["",{"b":"false","c":"3"},{"srv":{"readonly":"true","type":"disk"}}]`)
	f.changes(f.profile, "{name: q, devices: {}, config: {}}", update)
	f.holds("profiles/q", "[config,devices]", "[{}]")

	f.changes(f.profile, "{name: p}", "create")
	f.profile.Fails("{name: p, new_name: q}", "both exist")
	f.profile.Fails("{name: x, new_name: z}", "neither exists")
	f.profile.Fails("{name: p, new_name: z, state: absent}", "new_name cannot go with")
	f.profile.Fails("{name: p, config: {limits: {cpu: 1}}}", "config.limits")
	f.profile.Fails("{name: p, devices: {srv: disk}}", "devices.srv must be a mapping")
	f.changes(f.profile, "{name: q, state: absent}", "delete")
}

func TestAProjectKeepsTheKeysThatTheServerFilledIn(t *testing.T) {
	f := newFixture(t)
	f.Objects["projects/p"] = lxdtest.Object{"name": "p", "config": settings{"features.images": "true", "user.a": "1"}}
	f.changes(f.project, "{name: p, config: {user.b: 2}}", "apply_projects_configs")
	f.changes(f.project, "{name: p, config: {user.c: 3}, merge_project: true}", "apply_projects_configs")
	f.holds("projects/p", "config", `{"features.images":"true","user.b":"2","user.c":"3"}`)
}

func TestAnUpdateThatLostARaceKeepsTheOtherChange(t *testing.T) {
	f := newFixture(t)
	f.Objects["profiles/p"] = lxdtest.Object{"name": "p"}
	f.Routes["PUT profiles/p"] = func(w http.ResponseWriter, r *http.Request) {
		f.Objects["profiles/p"]["config"] = settings{"user.theirs": "x"}
		f.Serve(w, r)
	}
	if result := f.profile.Run("{name: p, config: {user.ours: 1}, merge_profile: true}"); !result.Changed() || len(result.Strings("actions")) != 1 {
		t.Errorf("got %s", result.Raw)
	}
	f.holds("profiles/p", "config", `{"user.ours":"1","user.theirs":"x"}`)

	f.Routes["PUT profiles/p"] = lxdtest.Refuse(http.StatusPreconditionFailed, "ETag doesn't match")
	if result := f.profile.Fails("{name: p, description: new}", "profile p", "changed by somebody else"); result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
}

func TestANameThatNothingCanHaveIsAbsent(t *testing.T) {
	f := newFixture(t)
	for _, task := range []*moduletest.Task{f.container, f.profile, f.project} {
		if result := task.Unchanged("{name: a/b, state: absent}"); result.Get("old_state").Str != "absent" || result.Get("actions").Raw != "[]" {
			t.Errorf("got %s", result.Raw)
		}
		task.Fails("{name: a/b}", "not a valid name")
	}
	// A client's name is free text, so a client with this one may well be trusted.
	f.trust.Fails("{name: a/b, state: absent}", "not a valid name")
}

func TestAServerIsFoundByRemoteOrURLAndVerified(t *testing.T) {
	f := newFixture(t)
	f.enrol("hostb", f.Server)
	byURL := "{name: p, url: '" + f.URL + "'"
	f.changes(f.profile, "{name: 'hostb:p'}", "create")
	f.profile.Unchanged(byURL + "}")
	f.profile.Fails("{name: 'hostb:p', remote: other}", "give one of them")
	f.profile.Fails("{name: 'ubuntu:p'}", "only serves images")
	f.profile.Fails(byURL+", server_cert: $ROOT/root/.config/lxc/client.crt}", "not the pinned one", f.Fingerprint)

	clear(f.Objects)
	f.profile.Fails(byURL+"}", "does not trust this client")
	withPassword := byURL + ", state: absent, trust_password: " + lxdtest.Password + "}"
	if result := f.profile.Check(withPassword); !result.Changed() || !strings.Contains(result.Get("warnings").Raw, "cannot look") || len(f.Objects) > 0 {
		t.Errorf("got %s", result.Raw)
	}
	if result := f.profile.Run(withPassword); result.Failed() || !result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	f.profile.Unchanged(withPassword)
}

func TestAnEndlessAnswerIsRefused(t *testing.T) {
	f := newFixture(t)
	f.Routes["GET profiles/p"] = func(w http.ResponseWriter, _ *http.Request) {
		blanks := bytes.Repeat([]byte(" "), 1<<20)
		for _, err := w.Write([]byte(`{"metadata": "`)); err == nil; {
			_, err = w.Write(blanks)
		}
	}
	f.profile.Fails("{name: p}", "limit of 128 MiB")
}
