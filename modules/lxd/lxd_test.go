package lxd

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	thehost "gopack/internal/host"

	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/value"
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

// mockServer runs tasks against a server that trusts everyone.
func mockServer(t *testing.T, routes *http.ServeMux, extensions ...string) func(name, args string) module.Result {
	t.Helper()
	listed, _ := json.Marshal(extensions)
	routes.HandleFunc("GET /1.0", answer(`{"auth": "trusted", "api_extensions": `+string(listed)+`}`))
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)
	dir := t.TempDir()
	t.Setenv("LXD_CONF", dir)
	t.Setenv("LXD_GLOBAL_CONF", t.TempDir())
	pin := filepath.Join(dir, "server.crt")
	if err := os.WriteFile(pin, lxdapi.EncodeCertificate(server.Certificate()), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := ensureIdentity(dir, new(undoLog)); err != nil {
		t.Fatal(err)
	}
	return func(name, args string) module.Result {
		parsed, err := value.FromYAML([]byte(args))
		if err != nil {
			t.Fatal(err)
		}
		arguments := parsed.(*value.Dict).Set("url", server.URL).Set("server_cert", pin)
		result, _ := module.Registry{Container, Profile, Project, Trust}.Run(thehost.Local(t.Context()), module.Request{Name: name, Arguments: arguments})
		return result
	}
}

func answer(metadata string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { respond(w, "sync", metadata) }
}

func refuse(status int, reason string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"type": "error", "error": %q}`, reason)
	}
}

func respond(w http.ResponseWriter, kind, metadata string) {
	_, _ = fmt.Fprintf(w, `{"type": %q, "metadata": %s}`, kind, metadata)
}

func TestAnUpdateThatLostARaceKeepsTheOtherChange(t *testing.T) {
	routes, version := http.NewServeMux(), "1"
	stored := definition{Name: "p", Config: settings{}}
	routes.HandleFunc("GET /1.0/profiles/p", func(w http.ResponseWriter, _ *http.Request) {
		text, _ := json.Marshal(stored)
		w.Header().Set("ETag", version)
		respond(w, "sync", string(text))
	})
	routes.HandleFunc("PUT /1.0/profiles/p", func(w http.ResponseWriter, r *http.Request) {
		version, stored.Config["user.theirs"] = "2", "x"
		if tag := r.Header.Get("If-Match"); tag != "" && tag != version {
			w.WriteHeader(http.StatusPreconditionFailed)
			_, _ = fmt.Fprint(w, `{"type": "error", "error": "ETag doesn't match"}`)
			return
		}
		stored = definition{}
		_ = json.NewDecoder(r.Body).Decode(&stored)
		respond(w, "sync", "{}")
	})
	result := mockServer(t, routes)("lxd_profile", "{name: p, config: {user.ours: 1}, merge_profile: true}")
	if result["changed"] != true || stored.Config["user.theirs"] != "x" || stored.Config["user.ours"] != "1" {
		t.Errorf("got %v, and the server holds %v", result, stored)
	}
}

func TestALongOperationIsWaitedOutAndItsReasonReported(t *testing.T) {
	routes, rounds := http.NewServeMux(), 0
	routes.HandleFunc("GET /1.0/instances/c", func(w http.ResponseWriter, _ *http.Request) { respond(w, "sync", `{"status_code": 102}`) })
	routes.HandleFunc("GET /1.0/operations", func(w http.ResponseWriter, _ *http.Request) { respond(w, "sync", "{}") })
	routes.HandleFunc("PUT /1.0/instances/c/state", func(w http.ResponseWriter, _ *http.Request) { respond(w, "async", `{"id": "x"}`) })
	routes.HandleFunc("GET /1.0/operations/x/wait", func(w http.ResponseWriter, _ *http.Request) {
		if rounds++; rounds < 3 {
			respond(w, "sync", `{"status_code": 103}`)
		} else {
			respond(w, "sync", `{"status_code": 400, "err": "no init"}`)
		}
	})
	result := mockServer(t, routes)("lxd_container", "{name: c}")
	if message, _ := result["msg"].(string); !strings.HasSuffix(message, "start failed: no init") || result["changed"] != false {
		t.Errorf("got %v", result)
	}
}

func TestAnImageServerIsNamedByItsRemote(t *testing.T) {
	routes := http.NewServeMux()
	var request struct{ Source map[string]string }
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = fmt.Fprint(w, `{"type": "error", "error": "not found"}`)
	})
	routes.HandleFunc("POST /1.0/instances", func(w http.ResponseWriter, r *http.Request) {
		request.Source = nil
		_ = json.NewDecoder(r.Body).Decode(&request)
		respond(w, "sync", "{}")
	})
	run := mockServer(t, routes)
	want := map[string]string{
		"type": "image", "mode": "pull", "alias": "24.04", "protocol": "simplestreams", "server": "https://cloud-images.ubuntu.com/releases",
	}
	for _, source := range []string{`{alias: "ubuntu:24.04"}`, "{server: ubuntu, alias: 24.04}", "{remote: ubuntu, alias: 24.04, type: image}"} {
		result := run("lxd_container", "{name: c, state: stopped, source: "+source+"}")
		if result["changed"] != true || !maps.Equal(request.Source, want) {
			t.Errorf("%s: got %v after sending %v", source, result, request.Source)
		}
	}
}
