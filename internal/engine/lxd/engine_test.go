package lxd

import (
	"path/filepath"
	"testing"

	"gopack/internal/host/hosttest"
)

func TestTheEngineChoosesTheSocket(t *testing.T) {
	h := hosttest.New(t)
	ofLXD, ofIncus := h.Write(PackageSocket, ""), h.Write(incusSocket, "")
	for engine, want := range map[Engine]string{Auto: ofLXD, LXD: ofLXD, Incus: ofIncus, AutoIncus: ofIncus} {
		if got := engine.LocalSocket(h.Host, SnapSocket); got != want {
			t.Errorf("%s: got %s", engine, got)
		}
	}
}

func TestTheEngineChoosesTheFolder(t *testing.T) {
	h := hosttest.New(t)
	expect := func(engine Engine, remote, want string) {
		t.Helper()
		config, err := engine.FindConfig(h.Host, "", Knowing(remote))
		if err != nil || filepath.Base(config.Dir) != want || config.Engine.Program() != want {
			t.Errorf("%s, %s: got %+v, %v", engine, remote, config, err)
		}
	}
	expect(Auto, "new", "lxc")
	h.Write(incusSocket, "")
	expect(Auto, "new", "incus")
	expect(Auto, "ubuntu", "lxc")
	expect(LXD, "new", "lxc")
	// Release 0.1 kept its remotes in lxc's folder on a host with Incus too.
	h.Write("/root/.config/lxc/config.yml", "remotes: {old: {addr: 'https://a:1'}, both: {addr: 'https://a:1'}}")
	h.Write("/root/.config/incus/config.yml", "remotes: {theirs: {addr: 'https://a:1'}, both: {addr: 'https://a:1'}}")
	expect(Auto, "new", "lxc")
	expect(Auto, "both", "lxc")
	expect(Auto, "theirs", "incus")
	expect(AutoIncus, "both", "incus")
	expect(AutoIncus, "old", "lxc")
	expect(Incus, "old", "incus")
}

func TestARemoteOfIncusMayHaveSeveralAddressesAndItsOwnKey(t *testing.T) {
	h := hosttest.New(t)
	h.Write("/root/.config/incus/config.yml", "remotes: {b: {protocol: incus, addr: 'https://a:1,https://b:1', last_working_address: 'https://b:1'}}")
	key, _ := NewKey()
	certificate, _ := NewCertificate(h.Host, key)
	h.Write("/root/.config/incus/clientcerts/b.key", string(key))
	h.Write("/root/.config/incus/clientcerts/b.crt", string(certificate))
	if endpoint, err := (Target{Remote: "b"}).Resolve(h.Host); err != nil || endpoint.Address != "https://b:1" || endpoint.Identity == nil {
		t.Errorf("got %+v, %v", endpoint, err)
	}
}
