package lxd

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/canonical/lxd/shared"
	"github.com/canonical/lxd/shared/api"

	"gopack/internal/engine/lxd/lxdtest"
)

// The servers here stand in for LXD 5.21 and 6, which no lab has. They follow LXD's source.

func TestClientsMadeAsIdentitiesAreSeen(t *testing.T) {
	f, fingerprint := newFixture(t, "access_management_tls", "certificate_project", "certificate_token"), strings.Repeat("ab", 32)
	const identities = "auth/identities/tls/"
	for args, want := range map[string][]string{
		"{name: laptop, state: absent}":              {"DELETE " + identities + fingerprint, "DELETE " + identities + "uuid"},
		"{fingerprint: abababababab, state: absent}": {"DELETE " + identities + fingerprint},
		"{name: nobody, state: absent}":              nil,
		"{name: laptop}":                             nil,
	} {
		for _, identity := range []lxdtest.Object{
			{"type": "Client certificate", "name": "laptop", "id": fingerprint},
			{"type": "Client certificate (pending)", "name": "laptop", "id": "uuid"},
			{"type": "Server certificate", "name": "laptop", "id": "member"},
			{"type": "Client certificate", "name": "other", "id": "cd"},
		} {
			f.Objects[identities+identity["id"].(string)] = identity
		}
		f.Changes = nil
		f.trust.Fails("{name: laptop, projects: [a]}", "lxc auth")
		if result := f.trust.Run(args); result.Failed() || result.Changed() != (want != nil) || !slices.Equal(f.Changes, want) {
			t.Errorf("%s: got %s after %v", args, result.Raw, f.Changes)
		}
	}
}

func TestATokenIsSpentWhereItWasIssued(t *testing.T) {
	for _, server := range []struct {
		name, extension, tokenType, path string
		fields                           []string
	}{
		{"LXD 5.0 or Incus", "", "", "certificates", []string{"password", "trust_token", "type"}},
		{"LXD 5.21", "explicit_trust_token", "", "certificates", []string{"trust_token", "type"}},
		{"an identity", "explicit_trust_token", api.IdentityTypeCertificateClient, "auth/identities/tls", []string{"trust_token"}},
	} {
		f, done := newFixture(t, server.extension), lxdtest.Answer("sync", "{}")
		var request map[string]string
		f.Routes["POST "+server.path] = func(w http.ResponseWriter, r *http.Request) {
			_ = json.NewDecoder(r.Body).Decode(&request)
			client := shared.CertFingerprint(r.TLS.PeerCertificates[0])
			f.Objects["certificates/"+client] = lxdtest.Object{}
			f.Routes["DELETE certificates/"+client] = lxdtest.Refuse(http.StatusNotFound, "not found")
			f.Routes["DELETE "+server.path+"/"+client] = func(w http.ResponseWriter, r *http.Request) {
				delete(f.Objects, "certificates/"+client)
				done(w, r)
			}
			done(w, r)
		}
		token := api.CertificateAddToken{
			ClientName: "laptop", Secret: "one-use", Type: server.tokenType, Fingerprint: f.Fingerprint, Addresses: []string{f.Listener.Addr().String()},
		}
		if f.remote.Fails("{name: hostb, project: missing, token: " + token.String() + "}"); request == nil || f.List("certificates") != nil {
			t.Errorf("%s: a failed task must take its enrolment back: %v", server.name, f.Changes)
		}
		f.remote.Changes("{name: hostb, project: default, token: " + token.String() + "}")
		if len(f.List("certificates")) != 1 || request["trust_token"] != token.String() || !slices.Equal(slices.Sorted(maps.Keys(request)), server.fields) {
			t.Errorf("%s: sent %v", server.name, request)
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
		f, waited := newFixture(t), false
		f.Objects["instances/c"] = lxdtest.Object{"status_code": api.Running}
		f.Routes["GET instances/c/state"] = lxdtest.Answer("sync", `{"network": {"eth0": {"addresses": [{"family": "inet"}]}}}`)
		f.Routes["GET operations"] = lxdtest.Answer("sync", `{"running": [{"id": "x", "class": "task", `+subject+`}]}`)
		f.Routes["GET operations/x/wait"] = func(w http.ResponseWriter, r *http.Request) {
			waited = true
			lxdtest.Answer("sync", `{"status_code": 200}`)(w, r)
		}
		for _, more := range []string{"", "wait_for_ipv4_addresses: true"} {
			waited = false
			if f.container.Unchanged("{name: c, wait_for_container: true, " + more + "}"); waited != want {
				t.Errorf("%s, %s: waited is %v", subject, more, waited)
			}
		}
	}
}

func TestAServerThatWantsAnImageRegistry(t *testing.T) {
	f := newFixture(t, "image_registries")
	f.Routes["POST instances"] = lxdtest.Refuse(http.StatusBadRequest, "No image registry found for image source server")
	if result := f.container.Fails(`{name: c, state: stopped, source: {alias: "images:app"}}`, "source.image_registry"); result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	clear(f.Routes)
	f.container.Changes(`{name: c, state: stopped, source: {image_registry: mirror, alias: "app:1"}}`)
	f.holds("instances/c", "source", `{"alias":"app:1","image_registry":"mirror","type":"image"}`)
}

func TestAnOptionThatTheServerLacksIsRefusedBeforeAnyEffect(t *testing.T) {
	f := newFixture(t)
	for options, extension := range map[string]string{
		"source: {alias: a, image_registry: r}":                     "image_registries",
		"source: {type: copy, source: a, allow_inconsistent: true}": "instance_allow_inconsistent_copy",
		"source: {alias: a}, type: virtual-machine":                 "virtual-machines",
		"source: {alias: a}, target: node2":                         "clustering",
	} {
		f.container.Fails(fmt.Sprintf("{name: c, %s}", options), "needs the API extension "+extension)
	}
	f.trust.Fails("{name: c, projects: [a]}", "needs the API extension certificate_project")
	f.trust.Fails("{name: c}", "needs the API extension certificate_token")
	if f.Changes != nil {
		t.Errorf("sent %v", f.Changes)
	}
}
