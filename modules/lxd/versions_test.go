package lxd

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	thehost "gopack/internal/host"

	"github.com/canonical/lxd/shared/api"

	"gopack/internal/lxdapi"
	"gopack/internal/module"
	"gopack/internal/value"
)

// The servers here stand in for LXD 5.21 and 6, which no lab has. They follow LXD's source.

func TestClientsMadeAsIdentitiesAreSeen(t *testing.T) {
	routes, fingerprint := http.NewServeMux(), strings.Repeat("ab", 32)
	var deleted []string
	routes.HandleFunc("GET /1.0/certificates", answer("[]"))
	routes.HandleFunc("GET /1.0/operations", answer("{}"))
	routes.HandleFunc("GET /1.0/auth/identities/tls", answer(`[
		{"type": "Client certificate", "name": "laptop", "id": "`+fingerprint+`"},
		{"type": "Client certificate (pending)", "name": "laptop", "id": "uuid"},
		{"type": "Server certificate", "name": "laptop", "id": "member"},
		{"type": "Client certificate", "name": "other", "id": "cd"}]`))
	routes.HandleFunc("DELETE /1.0/auth/identities/tls/{id}", func(w http.ResponseWriter, r *http.Request) {
		deleted = append(deleted, r.PathValue("id"))
		respond(w, "sync", "{}")
	})
	run := mockServer(t, routes, "access_management_tls", "certificate_project", "certificate_token")
	for args, want := range map[string][]string{
		"{name: laptop, state: absent}":              {fingerprint, "uuid"},
		"{fingerprint: abababababab, state: absent}": {fingerprint},
		"{name: nobody, state: absent}":              nil,
		"{name: laptop}":                             nil,
	} {
		deleted = nil
		result := run("lxd_trust", args)
		if result["failed"] == true || result["changed"] != (want != nil) || !slices.Equal(deleted, want) {
			t.Errorf("%s: got %v after deleting %v", args, result, deleted)
		}
	}
	if result := run("lxd_trust", "{name: laptop, projects: [a]}"); !strings.Contains(fmt.Sprint(result["msg"]), "lxc auth") {
		t.Errorf("got %v", result)
	}
}

func TestATokenIsSpentWhereItWasIssued(t *testing.T) {
	const store, identities = "/1.0/certificates", "/1.0/auth/identities/tls"
	for _, server := range []struct {
		name, extension, tokenType, path string
		fields                           []string
	}{
		{"LXD 5.0 or Incus", "", "", store, []string{"password", "trust_token", "type"}},
		{"LXD 5.21", "explicit_trust_token", "", store, []string{"trust_token", "type"}},
		{"an identity", "explicit_trust_token", api.IdentityTypeCertificateClient, identities, []string{"trust_token"}},
	} {
		routes, auth := http.NewServeMux(), "untrusted"
		var request map[string]string
		routes.HandleFunc("GET /1.0", func(w http.ResponseWriter, _ *http.Request) {
			respond(w, "sync", fmt.Sprintf(`{"auth": %q, "api_extensions": [%q]}`, auth, server.extension))
		})
		routes.HandleFunc("GET /1.0/projects", answer(`[{"name": "default"}]`))
		routes.HandleFunc("POST "+server.path, func(w http.ResponseWriter, r *http.Request) {
			_ = json.NewDecoder(r.Body).Decode(&request)
			auth = "trusted"
			respond(w, "sync", "{}")
		})
		routes.HandleFunc("DELETE "+server.path+"/{id}", func(w http.ResponseWriter, _ *http.Request) {
			auth = "untrusted"
			respond(w, "sync", "{}")
		})
		listener := httptest.NewTLSServer(routes)
		t.Cleanup(listener.Close)
		t.Setenv("LXD_CONF", t.TempDir())
		t.Setenv("LXD_GLOBAL_CONF", t.TempDir())
		token := api.CertificateAddToken{
			ClientName: "laptop", Secret: "one-use", Type: server.tokenType,
			Fingerprint: lxdapi.Fingerprint(listener.Certificate()), Addresses: []string{listener.Listener.Addr().String()},
		}
		enrol := func(project string) module.Result {
			arguments := value.NewDict().Set("name", "hostb").Set("token", token.String()).Set("project", project)
			result, _ := module.Registry{Remote}.Run(thehost.Local(t.Context()), module.Request{Name: Remote.Name, Arguments: arguments})
			return result
		}
		if result := enrol("missing"); result["failed"] != true || request == nil || auth != "untrusted" {
			t.Errorf("%s: a failed task must take its enrolment back: %v, and the client is %s", server.name, result, auth)
		}
		result := enrol("default")
		if result["failed"] == true || auth != "trusted" || request["trust_token"] != token.String() ||
			!slices.Equal(slices.Sorted(maps.Keys(request)), server.fields) {
			t.Errorf("%s: got %v after sending %v", server.name, result, request)
		}
	}
}

func TestOperationsOnTheInstanceAreWaitedFor(t *testing.T) {
	for subject, want := range map[string]bool{
		`"resources": {"instances": ["/1.0/instances/c"]}`:                                          true,
		`"resources": {"instance": ["/1.0/instances/c?project=p"]}`:                                 true,
		`"metadata": {"entity_url": "/1.0/instances/c?project=p"}`:                                  true,
		`"metadata": {"entity_url": "/1.0/instances/c/snapshots/s"}`:                                true,
		`"metadata": {"entity_url": "/1.0/instances/d", "original_entity_url": "/1.0/instances/c"}`: true,
		`"metadata": {"entity_url": "/1.0/instances/c2/snapshots/c"}`:                               false,
		`"metadata": {"entity_url": "/1.0/profiles/c"}`:                                             false,
		`"metadata": {"entity_url": "/1.0/instances/c"}, "description": "Executing command"`:        false,
	} {
		routes, waited := http.NewServeMux(), false
		routes.HandleFunc("GET /1.0/instances/c", answer(`{"status_code": 103}`))
		routes.HandleFunc("GET /1.0/instances/c/state", answer(`{"network": {"eth0": {"addresses": [{"family": "inet"}]}}}`))
		routes.HandleFunc("GET /1.0/operations", answer(`{"running": [{"id": "x", "class": "task", `+subject+`}]}`))
		routes.HandleFunc("GET /1.0/operations/x/wait", func(w http.ResponseWriter, _ *http.Request) {
			waited = true
			respond(w, "sync", `{"status_code": 200}`)
		})
		run := mockServer(t, routes)
		for _, more := range []string{"", "wait_for_ipv4_addresses: true"} {
			waited = false
			if result := run("lxd_container", "{name: c, wait_for_container: true, "+more+"}"); result["failed"] == true || waited != want {
				t.Errorf("%s, %s: waited is %v, with %v", subject, more, waited, result)
			}
		}
	}
}

func TestAServerThatWantsAnImageRegistry(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /", refuse(http.StatusNotFound, "not found"))
	routes.HandleFunc("POST /1.0/instances", func(w http.ResponseWriter, r *http.Request) {
		var request api.InstancesPost
		_ = json.NewDecoder(r.Body).Decode(&request)
		if request.Source.ImageRegistry == "mirror" && request.Source.Alias == "app:1" {
			respond(w, "sync", "{}")
		} else {
			refuse(http.StatusBadRequest, "No image registry found for image source server")(w, r)
		}
	})
	run := mockServer(t, routes, "image_registries")
	result := run("lxd_container", `{name: c, state: stopped, source: {alias: "images:app"}}`)
	if !strings.Contains(fmt.Sprint(result["msg"]), "source.image_registry") || result["changed"] != false {
		t.Errorf("got %v", result)
	}
	result = run("lxd_container", `{name: c, state: stopped, source: {image_registry: mirror, alias: "app:1"}}`)
	if result["failed"] == true || result["changed"] != true {
		t.Errorf("got %v", result)
	}
}

func TestAnOptionThatTheServerLacksIsRefusedBeforeAnyEffect(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /1.0/certificates", answer("[]"))
	routes.HandleFunc("GET /1.0/operations", answer("{}"))
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("%s %s was sent", r.Method, r.URL)
		}
		refuse(http.StatusNotFound, "not found")(w, r)
	})
	run := mockServer(t, routes)
	for _, row := range [][3]string{
		{"lxd_container", "source: {alias: a, image_registry: r}", "image_registries"},
		{"lxd_container", "source: {type: copy, source: a, allow_inconsistent: true}", "instance_allow_inconsistent_copy"},
		{"lxd_container", "source: {alias: a}, type: virtual-machine", "virtual-machines"},
		{"lxd_container", "source: {alias: a}, target: node2", "clustering"},
		{"lxd_trust", "projects: [a]", "certificate_project"},
		{"lxd_trust", "", "certificate_token"},
	} {
		if result := run(row[0], "{name: c, "+row[1]+"}"); !strings.Contains(fmt.Sprint(result["msg"]), "needs the API extension "+row[2]) {
			t.Errorf("%v: got %v", row, result)
		}
	}
}

func TestANameThatNothingCanHaveIsAbsent(t *testing.T) {
	run := mockServer(t, http.NewServeMux())
	for _, name := range []string{"lxd_container", "lxd_profile", "lxd_project"} {
		if result := run(name, "{name: a/b, state: absent}"); result["failed"] == true || result["changed"] != false {
			t.Errorf("%s: got %v", name, result)
		}
		if result := run(name, "{name: a/b}"); !strings.Contains(fmt.Sprint(result["msg"]), "not a valid name") {
			t.Errorf("%s: got %v", name, result)
		}
	}
}
