package lxd

import (
	"maps"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gopack/internal/engine/lxd/lxdtest"
)

const folder = "/root/.config/lxc"

// lxcFiles returns lxc's folder and what is in it.
func (f *fixture) lxcFiles() map[string]string {
	files := f.host.Files()
	maps.DeleteFunc(files, func(path, _ string) bool { return !strings.HasPrefix(path, "/root/.config") })
	return files
}

func (f *fixture) token() string {
	return f.trust.Changes("{name: laptop, force: true}").Get("token").Str
}

func TestTheLifeOfARemote(t *testing.T) {
	f := newFixture(t, "certificate_token")
	token := f.token()
	added := f.changes(f.remote, "{name: hostb, default: true, token: 'Client laptop certificate add token: "+token+"'}", "enrol", "pin", "add", "set_default")
	if added.Get("url").Str != f.URL || added.Get("fingerprint").Str != f.Fingerprint || f.Objects["certificates/"+added.Get("client_fingerprint").Str] == nil {
		t.Errorf("got %s", added.Raw)
	}
	if key := f.lxcFiles()[folder+"/client.key"]; !strings.HasPrefix(key, "-rw------- ") {
		t.Errorf("the key is %.11s", key)
	}
	f.host.Write(folder+"/servercerts/hostb.crt", f.host.Read(folder+"/client.crt"))
	f.remote.Fails("{name: hostb, accept_certificate: true}", "not the pinned one")
	f.changes(f.remote, "{name: hostb, fingerprint: "+f.Fingerprint+"}", "pin")
	f.Objects["projects/p"] = lxdtest.Object{"name": "p"}
	f.changes(f.remote, "{name: hostb, project: p}", "update")
	f.changes(f.profile, "{name: 'hostb:web'}", "create")
	if !slices.Contains(f.Changes, "POST profiles?project=p") {
		t.Errorf("sent %v", f.Changes)
	}
	f.changes(f.remote, "{name: hostb, state: absent}", "unpin", "remove", "set_default")
	if text := f.host.Read(folder + "/config.yml"); strings.Contains(text, "hostb") {
		t.Errorf("left %s", text)
	}
}

func TestEachClientGetsItsOwnNameForTheProtocol(t *testing.T) {
	for engine, dir := range map[string]string{"lxd": folder, "incus": "/root/.config/incus"} {
		f := newFixture(t, "certificate_token")
		f.remote.Changes("{name: hostb, engine: " + engine + ", token: " + f.token() + "}")
		if text := f.host.Read(dir + "/config.yml"); !strings.Contains(text, "protocol: "+engine) {
			t.Errorf("%s: wrote %s", engine, text)
		}
	}
}

func TestAClientWithOneProjectWorksInIt(t *testing.T) {
	f := newFixture(t, "certificate_token")
	f.Objects = map[string]lxdtest.Object{"projects/p": {"name": "p"}}
	result := f.remote.Run("{name: hostb, token: " + f.token() + "}")
	if result.Get("diff.after.project").Str != "p" || !strings.Contains(f.host.Read(folder+"/config.yml"), "project: p") {
		t.Errorf("got %s", result.Raw)
	}
}

func TestAFailureWritesNothingAndTrustsNothing(t *testing.T) {
	f := newFixture(t)
	accept, password := ", accept_certificate: true", ", password: "+lxdtest.Password
	for more, reason := range map[string]string{
		password:                                     "nothing vouches",
		accept:                                       "does not trust this client",
		accept + ", password: wrong":                 "refused the password",
		accept + password + ", project: none":        `no project "none"`,
		password + ", token: abc123":                 "mutually exclusive",
		password + ", public: true":                  "takes no token or password",
		", token: 'Client a add token: '":            "not an LXD trust token",
		", fingerprint: " + strings.Repeat("ab", 32): f.Fingerprint,
	} {
		result := f.remote.Fails("{name: hostb, url: '"+f.URL+"'"+more+"}", reason)
		if result.Changed() || len(result.Strings("actions"))+len(f.lxcFiles())+len(f.List("certificates")) > 0 {
			t.Errorf("%s: got %s, and left %v and %v", more, result.Raw, f.lxcFiles(), f.List("certificates"))
		}
	}
	f.remote.Fails("{name: ubuntu, state: absent}", "built into lxc")
	f.host.Write("/etc/lxd/config.yml", "remotes: {shared: {addr: 'unix://'}}")
	f.remote.Fails("{name: shared, state: absent}", "machine-wide")
}

func TestAFailedWriteOfTheSettingsTakesBackThePinAndTheEnrolment(t *testing.T) {
	f := newFixture(t, "certificate_token")
	f.host.Write(folder+"/other", "")
	if err := os.Symlink(f.host.Path("/nowhere/config.yml"), f.host.Path(folder+"/config.yml")); err != nil {
		t.Fatal(err)
	}
	before := f.lxcFiles()
	result := f.remote.Fails("{name: hostb, token: "+f.token()+"}", "cannot write")
	if result.Changed() || !maps.Equal(f.lxcFiles(), before) || f.List("certificates") != nil || !strings.Contains(result.Get("warnings").Raw, "spent") {
		t.Errorf("got %s, and left %v", result.Raw, f.lxcFiles())
	}
}

func TestAKeyThatIsStillTrustedIsKept(t *testing.T) {
	f := newFixture(t, "certificate_token")
	token := f.token()
	f.Routes["GET projects"] = func(w http.ResponseWriter, r *http.Request) {
		down := lxdtest.Refuse(http.StatusServiceUnavailable, "shutting down")
		f.Routes["DELETE certificates/"+f.List("certificates")[0]["fingerprint"].(string)] = down
		down(w, r)
	}
	if result := f.remote.Fails("{name: hostb, token: "+token+"}", "key is kept"); !result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	clear(f.Routes)
	f.changes(f.remote, "{name: hostb, token: "+token+"}", "pin", "add")
}

func TestARunThatWasKilledAfterItSpentTheTokenIsFinished(t *testing.T) {
	f, atKill := newFixture(t, "certificate_token"), t.TempDir()+"/root"
	task := "{name: hostb, token: " + f.token() + "}"
	f.Routes["GET projects"] = func(w http.ResponseWriter, r *http.Request) {
		if err := exec.Command("cp", "-a", f.host.Root, atKill).Run(); err != nil {
			t.Error(err)
		}
		f.Serve(w, r)
	}
	first := f.remote.Run(task)
	clear(f.Routes)
	if os.RemoveAll(f.host.Root) != nil || os.Rename(atKill, f.host.Root) != nil {
		t.Fatal("cannot go back to the moment of the kill")
	}
	result := f.remote.Run(task)
	if actions := result.Strings("actions"); result.Failed() || len(actions) != 3 || !slices.Equal(actions[1:], []string{"pin", "add"}) ||
		result.Get("client_fingerprint").Str != first.Get("client_fingerprint").Str {
		t.Errorf("got %s", result.Raw)
	}
	f.remote.Unchanged(task)
}
