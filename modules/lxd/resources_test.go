package lxd

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"gopack/internal/engine/lxd/lxdtest"
	"gopack/internal/moduletest"
)

func TestWhatTheServerFilledInIsNoChange(t *testing.T) {
	f := newFixture(t)
	f.Objects["networks/n"] = lxdtest.Object{"name": "n", "managed": true, "type": "bridge", "config": settings{
		"ipv4.address": "10.1.0.1/24", "ipv4.nat": "true", "ipv6.address": "fd00::1/64",
	}}
	f.Objects["storage-pools/p"] = lxdtest.Object{"name": "p", "driver": "zfs", "config": settings{
		"source": "p", "volatile.initial_source": "/dev/sdb", "size": "1GiB",
	}}
	network, pool := moduletest.New(f.host, Network), moduletest.New(f.host, StoragePool)
	network.Unchanged("{name: n, type: bridge, config: {ipv4.address: auto, ipv6.address: 'fd00:0::1/64'}}")
	pool.Unchanged("{name: p, driver: zfs, config: {source: /dev/sdb, source.wipe: true, size: 1024MiB}}")
	pool.Fails("{name: p, config: {source: /dev/sdc}}", "the source of the storage pool p is p, and cannot be changed")
	if f.Changes != nil {
		t.Errorf("sent %v", f.Changes)
	}
	f.changes(network, "{name: n, config: {ipv6.address: none}}", "update")
	network.Run("{name: n, config: {ipv6.address: auto}}")
	f.holds("networks/n", "config", `{"ipv4.address":"10.1.0.1/24","ipv4.nat":"true","ipv6.address":"auto"}`)
}

func TestTwoWritersOfANetworkKeepEachOthersKeys(t *testing.T) {
	f := newFixture(t)
	f.Objects["networks/n"] = lxdtest.Object{"name": "n", "managed": true}
	f.Routes["PUT networks/n"] = func(w http.ResponseWriter, r *http.Request) {
		f.Objects["networks/n"]["config"] = settings{"user.theirs": "x"}
		f.Serve(w, r)
	}
	moduletest.New(f.host, Network).Run("{name: n, config: {user.ours: 1}}")
	f.holds("networks/n", "config", `{"user.ours":"1","user.theirs":"x"}`)
}

func TestUsersAreNamedInCheckModeToo(t *testing.T) {
	f := newFixture(t)
	pool := moduletest.New(f.host, StoragePool)
	f.Objects["storage-pools/p"] = lxdtest.Object{"name": "p", "used_by": []string{
		"/1.0/images/ab", "/1.0/instances/web/snapshots/s?project=team", "/1.0/profiles/default", "/1.0/storage-pools/p/volumes/custom/a%20b?target=n1",
	}}
	const want = "used by: instance web/s in the project team, profile default, volume a b"
	if result := pool.Check("{name: p, state: absent}"); !strings.HasSuffix(result.Get("msg").Str, want) {
		t.Errorf("got %s", result.Raw)
	}
	f.Objects["storage-pools/p"]["used_by"] = []string{"/1.0/images/ab"}
	f.changes(pool, "{name: p, state: absent}", "delete")
}

func TestACredentialInASettingReachesNoResult(t *testing.T) {
	f := newFixture(t)
	pool := moduletest.New(f.host, StoragePool)
	f.Objects["storage-pools/p"] = lxdtest.Object{"name": "p", "config": settings{"pure.api.token": "hush-old"}}
	const task = "{name: p, config: {pure.api.token: hush-new}}"
	results := []moduletest.Result{pool.Check(task), moduletest.New(f.host, StoragePoolInfo).Run("{}")}
	f.Routes["PUT storage-pools/p"] = lxdtest.Refuse(http.StatusBadRequest, "the token hush-new is wrong")
	for _, result := range append(results, pool.Fails(task, "is wrong")) {
		if strings.Contains(result.Raw, "hush") || !strings.Contains(result.Raw, "********") {
			t.Errorf("got %s", result.Raw)
		}
	}
}

func TestABadPreseedIsRefusedBeforeAnyEffect(t *testing.T) {
	f := newFixture(t)
	server := moduletest.New(f.host, Server)
	for seed, reason := range map[string]string{
		`""`:                                     "it is empty",
		`just text`:                              "into a mapping",
		`"config: {}\n---\nconfig: {}"`:          "more than one YAML document",
		`"config: {a: 1, a: 2}"`:                 "already defined",
		`{pools: []}`:                            "field pools not found",
		`{config: {core: {a: 1}}}`:               "cannot unmarshal",
		`{networks: [{type: bridge}]}`:           "empty or has a slash",
		`{networks: [{name: a}, {name: a}]}`:     "networks has a twice",
		`{networks: [{name: a, driver: dir}]}`:   "has driver, which does not belong",
		`{storage_volumes: [{name: a}]}`:         "needs a pool",
		`{storage_pools: [{name: a}]}`:           "driver is needed",
		`{certificates: [{certificate: wrong}]}`: "holds no PEM certificate",
		`{profiles: [{name: a}], cluster: {enabled: true, cluster_token: nonsense}}`: "not a join token",
	} {
		server.Fails("{preseed: "+seed+"}", reason)
	}
	if f.Changes != nil {
		t.Errorf("sent %v", f.Changes)
	}
}

func TestAPreseedAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		`profiles:\n- name: a\n  config: {user.a: 007}`,
		`\uFEFF# mine\r\nprofiles:\r\n- name: a # why\r\n  config: {user.a: 007}\r\n`,
		`---\nconfig:\ncluster: null\nprofiles:\n- &a {name: a, config: {user.a: 007}}\n...\n`,
	} {
		f := newFixture(t)
		f.changes(moduletest.New(f.host, Server), `{preseed: "`+text+`"}`, "create profile a")
		f.holds("profiles/a", "config", `{"user.a":"007"}`)
	}
}

func TestAFailedPreseedKeepsAPoolWhoseSourceWasGiven(t *testing.T) {
	f := newFixture(t)
	f.Objects["profiles/old"] = lxdtest.Object{"name": "old", "config": settings{"user.a": "1"}}
	f.Routes["POST profiles"] = lxdtest.Refuse(http.StatusBadRequest, "no")
	result := moduletest.New(f.host, Server).Fails(`{preseed: {
		storage_pools: [{name: own, driver: dir}, {name: disk, driver: zfs, config: {source: tank}}],
		profiles: [{name: old, config: {user.a: 2, user.b: 3}}, {name: new}]}}`, "profile new", `"create storage pool disk" was not taken back`)
	if !result.Changed() || len(f.List("storage-pools")) != 1 || slices.Contains(f.Changes, "DELETE storage-pools/disk") {
		t.Errorf("got %s after %v", result.Raw, f.Changes)
	}
	f.holds("profiles/old", "config", `{"user.a":"1"}`)
}

func TestBadInputToSnapshotsAndImages(t *testing.T) {
	f := newFixture(t)
	snapshot, image := moduletest.New(f.host, Snapshot), moduletest.New(f.host, Image)
	if result := snapshot.Check("{instance: c, name: s}"); !result.Changed() || !strings.Contains(result.Get("warnings").Raw, "no instance c") {
		t.Errorf("got %s", result.Raw)
	}
	f.Objects["instances/c"] = lxdtest.Object{"name": "c"}
	snapshot.Fails("{instance: c, name: s, expires_at: tomorrow}", "not a time")
	snapshot.Fails("{instance: c, name: s, expires_at: 1999-01-01}", "has passed")
	snapshot.Fails("{instance: c, name: ../s, state: absent}", "cannot name a snapshot")
	image.Fails("{alias: a}", "source, file or instance is needed")
	image.Fails("{alias: 'local:'}", "alias is empty")
	image.Fails("{alias: a, file: $ROOT}", "not a regular file")
	image.Fails("{alias: a, instance: 'b:c'}", "on the same server")
	image.Fails("{alias: a, source: none}", "cannot find none")
	if f.Changes != nil {
		t.Errorf("sent %v", f.Changes)
	}
}

func TestAnImageServerIsAskedOnlyWhenTheSourceChanges(t *testing.T) {
	f := newFixture(t)
	image := moduletest.New(f.host, Image)
	f.Objects["images/aliases/a"] = lxdtest.Object{"target": "old"}
	f.Objects["images/old"] = lxdtest.Object{"fingerprint": "old", "type": "container", "update_source": settings{
		"alias": "24.04", "server": "https://cloud-images.ubuntu.com/releases/",
	}}
	f.Routes["POST images"] = lxdtest.Refuse(http.StatusNotFound, "no such image")
	image.Unchanged("{alias: a, source: 'ubuntu:24.04'}")
	if result := image.Fails("{alias: a, source: 'ubuntu:26.04'}", "image a", "26.04", "no such image"); result.Changed() {
		t.Errorf("got %s", result.Raw)
	}
	f.holds("images/aliases/a", "target", `"old"`)
}

func TestAShortCredentialGarblesNoResult(t *testing.T) {
	f := newFixture(t)
	if result := f.changes(f.profile, "{name: p, config: {user.key: e}}", "create"); result.Get(`diff.after.config.user\.key`).Str != "********" {
		t.Errorf("got %s", result.Raw)
	}
}
