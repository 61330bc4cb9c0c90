"""lxd_server, on servers that have never been initialised."""

import pytest
from harness import lxd
from harness.lab import ADDRESS
from harness.lxd import EmptyServer, refused, settles

pytestmark = [pytest.mark.engines, pytest.mark.versions]

PRESEED = """
config:
  images.auto_update_interval: 15
networks:
- {name: seed0, type: bridge, description: "", managed: false, config: {ipv4.address: auto, ipv6.address: none}}
storage_pools:
- {name: main, driver: dir, config: {source: ""}}
storage_volumes:
- {name: data, pool: main, project: team}
projects:
- {name: team, config: {features.images: false}}
profiles:
- name: default
  devices:
    root: {type: disk, path: /, pool: main}
    eth0: {type: nic, network: seed0}
- {name: default, project: team, config: {user.a: 1}}
cluster: null
"""


def dump(server):
    program = "incus admin" if lxd.INCUS else "lxd"
    return server.lab.sh(f"{lxd.ENGINE.upper()}_DIR={server.dir} {program} init --dump </dev/null")


def test_a_preseed_is_applied_whole_or_not_at_all(lab):
    with EmptyServer(lab, "seed") as server:
        before, env = dump(server), server.env
        bad = PRESEED.replace("user.a", "no.such")
        refused(lab, "lxd_server", {"preseed": bad}, "profile default", "no.such", "taken back", env=env)
        assert dump(server) == before
        created = ["storage pool main", "network seed0", "project team", "volume data in the project team"]
        updated = ["update profile default", "update profile default in the project team"]
        actions = ["update server", *(f"create {name}" for name in created), *updated]
        settles(lab, "lxd_server", {"preseed": PRESEED}, *actions, env=env)
        assert server.query("/1.0/profiles/default?project=team")["config"] == {"user.a": "1"}
        assert server.query("/1.0/storage-pools/main/volumes/custom/data?project=team")["name"] == "data"
        after = dump(server)
        assert "seed0" in after
        settles(lab, "lxd_server", {"preseed": after.replace("\n", "\r\n")}, env=env)
        for config, phrase in [({"no.such": 1}, "no.such"), ({"core.https_address": f"{ADDRESS}:8443"}, "in use")]:
            refused(lab, "lxd_server", {"config": config}, "server", phrase, env=env)
        assert dump(server) == after

        default = {"config": {"images.remote_cache_expiry": 10}}
        assert not lab.module("lxd_server", default, env=env)["changed"]
        if lxd.INCUS:
            assert not lab.module("lxd_server", default, check=True, env=env)["changed"]
        else:
            password = {"config": {"core.trust_password": "seed-hush"}}
            assert "seed-hush" not in str(lab.module("lxd_server", password, check=True, diff=True, env=env))
            settles(lab, "lxd_server", password, "update server", env=env)
            settles(lab, "lxd_server", {"config": {"core.https_address": f"{ADDRESS}:8444"}}, "update server", env=env)
            remote = {"name": "a", "url": f"{ADDRESS}:8444", "password": "seed-hush", "accept_certificate": True}
            assert lab.module("lxd_remote", {**remote, "config_dir": f"{server.dir}/client"})["changed"]


@pytest.mark.long
def test_two_servers_become_a_cluster_whose_members_have_their_own_settings(lab):
    with EmptyServer(lab, "a") as first, EmptyServer(lab, "b") as second:
        env = first.env
        start = {"config": {"core.https_address": f"{ADDRESS}:8445"}, "cluster": {"enabled": True, "server_name": "a"}}
        settles(lab, "lxd_server", {"preseed": start}, "update server", "create cluster", env=env)
        token = first.lxc("cluster add b").split()[-1]
        join = {"cluster": {"enabled": True, "server_address": f"{ADDRESS}:8446", "cluster_token": token}}
        settles(lab, "lxd_server", {"preseed": join}, "join cluster", env=second.env)
        groups = {"cluster_groups": [{"name": "both", "members": ["b", "a"]}]}
        settles(lab, "lxd_server", {"preseed": groups}, "create cluster group both", env=env)
        for module, args in [
            ("lxd_storage_pool", {"name": "main", "driver": "dir"}),
            ("lxd_network", {"name": "outer", "type": "macvlan"}),
        ]:
            own = {"config": {"parent": "eth0"}} if module == "lxd_network" else {}
            for member in "ab":
                settles(lab, module, {**args, **own, "target": member}, "create", env=env)
            settles(lab, module, args, "create", env=env)
            settles(lab, module, {**args, **own, "target": "b"}, env=env)
            refused(lab, module, {**args, "target": "c"}, "cluster member c", env=env)
        settles(lab, "lxd_network", {"name": "outer", "config": {"mtu": 1400}}, "update", env=env)
        settles(lab, "lxd_network", {"name": "outer", "target": "b", "config": {"parent": "lo"}}, "update", env=env)
        parents = [first.query(f"/1.0/networks/outer?target={member}")["config"]["parent"] for member in "ab"]
        assert parents == ["eth0", "lo"]
        settles(lab, "lxd_storage_volume", {"name": "v", "pool": "main", "target": "b"}, "create", env=env)
        assert lab.succeeds(f"test -d {second.dir}/storage-pools/main/custom/default_v")
        found = [lab.module("lxd_info", {"target": member}, env=env) for member in "ab"]
        assert [len(info["storage_volumes"]) for info in found] == [0, 1]
        metrics = {"target": "b", "config": {"core.metrics_address": f"{ADDRESS}:8447"}}
        settles(lab, "lxd_server", metrics, "update server", env=env)
        assert ["core.metrics_address" in s.query("/1.0")["config"] for s in (first, second)] == [False, True]
        first.lxc("init --empty c --target b -s main")
        settles(lab, "lxd_snapshot", {"instance": "c", "name": "s", "target": "b"}, "create", env=env)
        refused(lab, "lxd_snapshot", {"instance": "c", "name": "s", "target": "a"}, "member b", env=env)
        trusted = {"certificates": [{"name": "mine", "certificate": lab.sh(f"cat /var/lib/{lxd.ENGINE}/server.crt")}]}
        settles(lab, "lxd_server", {"preseed": trusted}, "create certificate mine", env=env)
