"""Networks, storage, images, snapshots and the modules that describe them."""

import pytest
from harness import lxd
from harness.lab import ADDRESS, PEER_PYTHON
from harness.lxd import lxc, query, refused, settles
from harness.tools import ROOT

pytestmark = [pytest.mark.engines, pytest.mark.versions]

NAME, OTHER = "lr-one", "lr-two"


@pytest.fixture(autouse=True)
def leftovers(lab):
    yield
    lab.sh(f"""lxc() {{ command {lxd.CLIENT} "$@"; }}; exec </dev/null; lxc delete -f {NAME}
        for image in $(lxc image list -f csv -c f os={NAME}); do lxc image delete $image; done
        lxc storage volume delete {NAME} {NAME}; lxc storage delete {NAME}
        lxc network delete {NAME}; lxc network delete {OTHER}; rm -rf /tmp/{NAME}""")


def test_network(lab):
    auto = {"name": NAME, "config": {"ipv4.address": "auto", "ipv4.nat": None, "ipv6.address": "none"}}
    settles(lab, "lxd_network", auto, "create")
    before = query(lab, f"/1.0/networks/{NAME}")["config"]
    address = before["ipv4.address"]
    assert "ipv4.nat" not in before and address in lab.sh(f"ip -4 address show {NAME}")
    settles(lab, "lxd_network", {**auto, "description": "mine", "type": "bridge"}, "update")
    lxc(lab, f"init --empty {NAME} -n {NAME}")
    for args, *phrases in [
        ({"config": {"no.such": 1}}, f"network {NAME}", "no.such"),
        ({"type": "macvlan"}, "cannot be changed to macvlan"),
        ({"state": "absent"}, f"used by: instance {NAME}"),
        ({"name": OTHER, "config": {"ipv4.address": address.replace(".1/24", ".129/25")}}, "overlaps", NAME, OTHER),
        ({"name": "lo"}, "interface of the host"),
        ({"target": "elsewhere"}, "in no cluster"),
    ]:
        refused(lab, "lxd_network", {"name": NAME, **args}, *phrases)
    assert query(lab, f"/1.0/networks/{NAME}")["config"] == before
    settles(lab, "lxd_network", {"name": "eth0", "state": "absent"})


def test_storage(lab):
    refused(lab, "lxd_storage_pool", {"name": NAME}, "driver is needed")
    lab.sh(f"mkdir /tmp/{NAME}")
    pool = {"name": NAME, "driver": "dir", "config": {"source": f"/tmp/{NAME}/", "volume.snapshots.expiry": "1d"}}
    volume = {"name": NAME, "pool": NAME, "content_type": "filesystem", "config": {"user.a": 1}}
    refused(lab, "lxd_storage_volume", volume, f"volume {NAME}", "not found")
    settles(lab, "lxd_storage_pool", pool, "create")
    settles(lab, "lxd_storage_volume", volume, "create")
    data = f"/tmp/{NAME}/custom/default_{NAME}/data"
    lab.sh(f"echo kept >{data}")
    lxc(lab, f"init --empty {NAME}")
    lxc(lab, f"storage volume attach {NAME} {NAME} {NAME} data /data")
    for module, args, *phrases in [
        ("pool", {**pool, "driver": "btrfs"}, "driver", "cannot be changed"),
        ("pool", {**pool, "config": {"source": "/srv"}}, "source", "cannot be changed"),
        ("pool", {**pool, "config": {"no.such": 1}}, f"storage pool {NAME}", "no.such"),
        ("pool", {**pool, "state": "absent"}, f"used by: volume {NAME}"),
        ("volume", {**volume, "content_type": "block"}, "content_type", "cannot be changed"),
        ("volume", {**volume, "config": {"no.such": 1}}, f"volume {NAME}", "no.such"),
        ("volume", {**volume, "state": "absent"}, f"used by: instance {NAME}"),
    ]:
        refused(lab, f"lxd_storage_{module}", args, *phrases)
    assert lab.sh(f"cat {data}") == "kept"
    lxc(lab, f"delete {NAME}")
    lxc(lab, f"storage volume snapshot {'create ' if lxd.INCUS else ''}{NAME} {NAME} one")
    gone = {**volume, "state": "absent"}
    assert "also deletes its snapshots" in str(lab.module("lxd_storage_volume", gone, check=True)["warnings"])
    settles(lab, "lxd_storage_volume", gone, "delete")
    settles(lab, "lxd_storage_pool", {**pool, "state": "absent"}, "delete")


def test_images_and_snapshots(lab):
    tarball, alias = lxd.tiny_tarball(lab, NAME), f"{NAME}/1"
    first = settles(lab, "lxd_image", {"alias": alias, "file": tarball}, "create")["fingerprint"]
    assert lab.sh(f"sha256sum {tarball}").startswith(first)
    settles(lab, "lxd_image", {"alias": OTHER, "source": alias}, "set_alias")
    refused(lab, "lxd_image", {"alias": alias, "file": "/etc/passwd"}, f"image {alias}", "create failed")
    refused(lab, "lxd_image", {"alias": alias, "file": "/none"}, "no such file")
    lxc(lab, f"launch {alias} {NAME}")
    snapshot = {"instance": NAME, "name": "good"}
    lxc(lab, f"exec {NAME} touch /good")
    settles(lab, "lxd_snapshot", {**snapshot, "expires_at": "2140-01-31T12:00:00+01:00"}, "create")
    assert query(lab, f"/1.0/instances/{NAME}/snapshots/good")["expires_at"].startswith("2140-01-31T1")
    settles(lab, "lxd_snapshot", {**snapshot, "expires_at": "never"}, "update")
    lxc(lab, f"exec {NAME} mv /good /bad")
    refused(lab, "lxd_snapshot", {**snapshot, "name": "none", "state": "restored"}, f"{NAME}/none", "not found")
    refused(lab, "lxd_snapshot", {**snapshot, "instance": OTHER}, f"no instance {OTHER}")
    assert lab.module("lxd_snapshot", {**snapshot, "state": "restored"})["actions"] == ["restore"]
    assert {"good", "bad"} & set(lxc(lab, f"exec {NAME} ls /").split()) == {"good"}

    publish = {"alias": OTHER, "instance": f"{NAME}/good", "properties": {"os": NAME}}
    refused(lab, "lxd_image", {**publish, "instance": NAME, "refresh": True}, "not stopped")
    settles(lab, "lxd_image", {"alias": OTHER, "state": "absent"}, "delete_alias")
    second = settles(lab, "lxd_image", publish, "create")["fingerprint"]
    assert not lab.module("lxd_image", {**publish, "refresh": True})["failed"]
    assert settles(lab, "lxd_image", {"alias": alias, "source": {"fingerprint": second[:12]}}, "set_alias")
    assert query(lab, f"/1.0/images/aliases/{NAME}%2F1")["target"] == second
    assert query(lab, f"/1.0/images/{first}")["aliases"] == []


@pytest.mark.long
def test_an_image_is_copied_from_another_server(lab):
    folder = f"/tmp/{NAME}/client"
    tarball = lxd.tiny_tarball(lab, NAME)
    with lxd.EmptyServer(lab, "images") as empty:
        env, local = {**empty.env, f"{lxd.ENGINE.upper()}_CONF": folder}, {"url": f"unix:{lxd.SOCKET}"}
        remotes = [
            {"name": "private", **lxd.credential(lab)},
            {"name": "open", "public": True, "accept_certificate": True},
        ]
        assert all(lab.module("lxd_remote", {"url": ADDRESS, **remote}, env=env)["changed"] for remote in remotes)
        try:
            first = lab.module("lxd_image", {"alias": NAME, "file": tarball, **local})["fingerprint"]
            copy = settles(lab, "lxd_image", {"alias": "a", "source": f"private:{NAME}"}, "create", env=env)
            assert copy["fingerprint"] == first
            settles(lab, "lxd_image", {"alias": "a", "state": "absent"}, "delete", env=env)
            task = {"alias": "b", "source": f"open:{NAME}", "auto_update": True}
            refused(lab, "lxd_image", task, "image b", f"cannot copy {NAME}", env=env)
            lab.module("lxd_image", {"alias": NAME, "public": True, **local})
            settles(lab, "lxd_image", task, "create", env=env)
            copied = empty.query(f"/1.0/images/{first}")
            assert copied["auto_update"] and [alias["name"] for alias in copied["aliases"]] == ["b"]
            settles(lab, "lxd_image", {"alias": "b", "source": task["source"], "refresh": True}, env=env)
            lab.sh(f"cd /tmp/{NAME} && touch rootfs/new && tar cf image.tar metadata.yaml rootfs")
            second = lab.module("lxd_image", {"alias": NAME, "file": tarball, "public": True, **local})["fingerprint"]
            settles(lab, "lxd_image", task, env=env)
            newer = lab.module("lxd_image", {**task, "refresh": True}, env=env)
            assert newer["changed"] and empty.query("/1.0/images/aliases/b")["target"] == second != first
        finally:
            lxd.revoke(lab, lab.sh(f"cat {folder}/client.crt"))


@pytest.mark.long
def test_a_download_from_a_silent_server_is_given_up(lab):
    tarball, proxy = lxd.tiny_tarball(lab, NAME), f"/tmp/{NAME}/proxy.py"
    lab.module("lxd_image", {"alias": NAME, "file": tarball, "public": True})
    lab.put(proxy, (ROOT / "tests/harness/stalling_proxy.py").read_text())
    with lxd.EmptyServer(lab, "silent") as empty:
        env = {**empty.env, f"{lxd.ENGINE.upper()}_CONF": f"/tmp/{NAME}/client", "GOPACK_IDLE_TIMEOUT": 1}
        lab.sh(f"""systemd-run --collect -u {NAME} {PEER_PYTHON} {proxy} 8449 {ADDRESS} 8443 200000
            timeout 60 bash -c 'until : </dev/tcp/127.0.0.1/8449; do sleep 0.1; done'""")
        try:
            remote = {"name": "silent", "url": "127.0.0.1:8449", "public": True, "accept_certificate": True}
            added = lab.module("lxd_remote", remote, env=env)
            assert not added["failed"], added["msg"]
            task = {"alias": NAME, "source": f"silent:{NAME}"}
            refused(lab, "lxd_image", task, "made no progress for 1s", "GOPACK_IDLE_TIMEOUT", env=env)
            assert empty.query("/1.0/images") == [] and "running" not in empty.query("/1.0/operations")
        finally:
            lab.sh(f"systemctl stop {NAME}")


def test_info(lab):
    lxc(lab, f"init --empty {NAME} -c environment.DB_PASSWORD=lr-hush")
    lxc(lab, f"storage create {NAME} dir")
    lxc(lab, f"storage volume create {NAME} {NAME}")
    found = lab.module("lxd_info")
    assert (found["engine"], found["changed"]) == (lxd.ENGINE, False) and "lr-hush" not in str(found)
    assert found["server"]["config"]["core.https_address"] == f"{ADDRESS}:8443"
    assert all(found[key] for key in ("networks", "images", "profiles", "projects"))
    named = lab.module("lxd_info", {"name": NAME})
    assert [len(named[key]) for key in ("instances", "storage_pools", "storage_volumes", "images")] == [1, 1, 1, 0]
    assert named["storage_volumes"][0]["pool"] == NAME
    refused(lab, "lxd_info", {"project": OTHER}, OTHER, "not found")
    assert lab.module("lxd_storage_volume_info", {"pool": NAME})["storage_volumes"][0]["name"] == NAME


@pytest.mark.long
def test_the_storage_info_modules_answer_as_their_peers_do(lab):
    lxc(lab, f"init --empty {NAME}")
    lxc(lab, f"storage create {NAME} dir")
    lxc(lab, f"storage volume create {NAME} {NAME}")
    pools, volumes = "community.general.lxd_storage_pool_info", "community.general.lxd_storage_volume_info"
    tasks = [
        {module: {**args, "url": f"unix:{lxd.SOCKET}"}, "ignore_errors": True}
        for module, args in [
            (pools, {"name": NAME}),
            (pools, {"type": "zfs"}),
            (pools, {"name": OTHER}),
            (volumes, {"pool": NAME}),
            (volumes, {"pool": "default", "name": NAME, "type": "container"}),
            (volumes, {"pool": NAME, "name": OTHER}),
        ]
    ]
    ours, theirs = (
        [[result.get(key) for key in ("storage_pools", "storage_volumes", "msg")] for result in run]
        for run in (lab.play(tasks, interpreter=interpreter) for interpreter in ("gopack", "python"))
    )
    assert ours == theirs and ours[0][0] and ours[4][1]
