package lxd

import (
	"strings"
	"testing"
)

func TestTokensAreReusedReplacedAndRevoked(t *testing.T) {
	f := newFixture(t, "certificate_token", "certificate_project")
	first := f.changes(f.trust, "{name: laptop}", "issue_token")
	token := first.Get("token").Str
	if token == "" || f.trust.Unchanged("{name: laptop}").Get("token").Str != token || strings.Contains(first.Get("diff").Raw, token) {
		t.Errorf("got %s", first.Raw)
	}
	confined := f.changes(f.trust, "{name: laptop, projects: [default]}", "revoke_token", "issue_token")
	f.remote.Fails("{name: hostb, token: "+token+"}", "refused the token")
	client := f.remote.Changes("{name: hostb, token: " + confined.Get("token").Str + "}").Get("client_fingerprint").Str
	if known := f.trust.Unchanged("{name: laptop}"); known.Get("token").Str != "" || known.Get("fingerprints.0").Str != client {
		t.Errorf("got %s", known.Raw)
	}
	f.changes(f.trust, "{name: laptop, projects: [b, a]}", "update")
	f.trust.Unchanged("{name: laptop, projects: [a, b]}")
	f.changes(f.trust, "{name: laptop, restricted: false}", "update")
	f.holds("certificates/"+client, "[restricted,projects]", "[false,[]]")
	f.changes(f.trust, "{name: laptop, force: true}", "issue_token")
	f.changes(f.trust, "{fingerprint: '"+client[:12]+"', state: absent}", "revoke")
	f.changes(f.trust, "{name: laptop, state: absent}", "revoke_token")
	f.changes(f.trust, "{name: desk, certificate: $ROOT"+folder+"/client.crt}", "trust")
	f.holds("certificates/"+client, "name", `"desk"`)

	f.trust.Fails("{name: a, fingerprint: abababababab}", "goes with state: absent")
	f.trust.Fails("{fingerprint: abab, state: absent}", "at least 12")
	f.trust.Fails("{name: a, projects: [a], restricted: false}", "leave one out")
}
