"""docker_network and docker_volume, and the ways to a daemon and a registry."""

import base64
import json

import pytest

NET = {"name": "dk-net", "ipam_config": [{"subnet": "10.46.1.0/24", "gateway": "10.46.1.254"}]}


@pytest.fixture(autouse=True)
def clean(lab):
    yield
    lab.sh("docker rm -f dk-r1 dk-r2; docker network rm dk-net; docker volume rm dk-vol; true")


def endpoint(lab, container):
    return json.loads(lab.sh(f"docker inspect {container}"))[0]["NetworkSettings"]["Networks"].get("dk-net")


def test_a_network_and_a_volume_through_a_play(lab):
    tasks = []
    for module, options in [("docker_network", NET), ("docker_volume", {"name": "dk-vol", "labels": {"a": "1"}})]:
        present, absent = ({f"gopack.core.{module}": {**options, "state": state}} for state in ("present", "absent"))
        tasks += [{**present, "check_mode": True}, present, present, {**absent, "check_mode": True}, absent, absent]
    run = lab.play(tasks)
    assert run.outcomes == ["changed", "changed", "ok"] * 4
    assert run[2]["network"]["IPAM"]["Config"][0]["Gateway"] == "10.46.1.254"
    assert run[8]["volume"]["Labels"] == {"a": "1"}
    assert not lab.sh("docker network ls -qf name=dk-net; docker volume ls -qf name=dk-vol")


@pytest.mark.versions
def test_a_changed_network_keeps_its_members(lab):
    lab.module("docker_network", NET)
    lab.sh("""
        docker run -d --name dk-r1 --network dk-net --ip 10.46.1.7 --network-alias db localhost/bb sleep 1d
        docker create --name dk-r2 --network dk-net localhost/bb sleep 1d
    """)
    changed = {**NET, "labels": {"a": "1"}, "driver_options": {"com.docker.network.bridge.enable_icc": True}}
    assert [lab.module("docker_network", changed)["changed"] for _ in range(2)] == [True, False]
    for refused in ({"driver": "bridge", "ipam_driver": "null"}, {"ipam_config": [{"subnet": "10.46.2.0/24"}]}):
        result = lab.module("docker_network", {**changed, **refused})
        assert "The old network is back" in result["msg"]
        assert not lab.module("docker_network", changed)["changed"]
    assert endpoint(lab, "dk-r1")["IPAddress"] == "10.46.1.7"
    lab.sh("docker start dk-r2; docker exec dk-r2 ping -c1 db")


def test_a_name_that_nothing_can_have_is_absent(lab):
    for module in ("docker_container", "docker_network", "docker_volume"):
        result = lab.module(module, {"name": "no such\nname", "state": "absent"})
        assert not result["failed"] and not result["changed"], result
        assert "cannot name" in lab.module(module, {"name": "no such\nname"})["msg"]


def test_connected(lab):
    lab.sh("for name in dk-r1 dk-r2; do docker run -d --name $name localhost/bb sleep 1d; done")
    for options, members in [
        ({"connected": ["dk-r1"]}, [True, False]),
        ({"connected": ["dk-r2"], "appends": True}, [True, True]),
        ({"connected": ["dk-r2"]}, [False, True]),
        ({"state": "absent"}, [False, False]),
    ]:
        assert [lab.module("docker_network", {**NET, **options})["changed"] for _ in range(2)] == [True, False]
        assert [bool(endpoint(lab, name)) for name in ("dk-r1", "dk-r2")] == members


def test_a_volume_loses_its_data_only_when_asked(lab):
    data = lab.module("docker_volume", {"name": "dk-vol"})["volume"]["Mountpoint"] + "/data"
    lab.sh(f"touch {data}; docker create --name dk-r1 -v dk-vol:/d localhost/bb")
    relabel = {"name": "dk-vol", "labels": {"a": "1"}, "recreate": "options-changed"}
    kept = lab.module("docker_volume", {**relabel, "recreate": "never"})
    assert not kept["changed"]
    assert "recreate" in kept["warnings"][0]
    assert "in use by dk-r1" in lab.module("docker_volume", relabel)["msg"]
    lab.sh("docker rm dk-r1")
    assert "nonsense" in lab.module("docker_volume", {**relabel, "driver_options": {"nonsense": "1"}})["msg"]
    assert lab.succeeds(f"test -e {data}")
    assert [lab.module("docker_volume", relabel)["changed"] for _ in range(2)] == [True, False]
    assert not lab.succeeds(f"test -e {data}")


@pytest.fixture
def registry(lab):
    """A registry that wants the password `s3cret` from `me`, and holds dk-private."""
    config = {
        "version": "0.1",
        "storage": {"inmemory": {}},
        "http": {"addr": "127.0.0.1:8450"},
        "auth": {"htpasswd": {"realm": "lab", "path": "/tmp/dk-registry/users"}},
    }
    login = {"auths": {"127.0.0.1:8450": {"auth": base64.b64encode(b"me:s3cret").decode()}}}
    lab.put("/tmp/dk-registry/registry.yml", json.dumps(config))
    lab.put("/tmp/dk-registry/users", "me:$2a$04$syUOwrhkDQYDVOX0FiUK7uhOuHqxwVxgHKz1pamK9F9NhSbvk5qDK\n")
    lab.put("/tmp/dk-registry/config.json", json.dumps(login))
    image = "127.0.0.1:8450/dk-private"
    try:
        lab.sh(f"""
            systemd-run -q --collect -u dk-registry docker-registry serve /tmp/dk-registry/registry.yml
            docker import -c 'LABEL dk=private' /srv/bb.tar {image}
            for try in $(seq 60); do docker --config /tmp/dk-registry push {image} && break; sleep 0.5; done
            docker rmi {image}
        """)
        yield image
    finally:
        lab.sh(f"systemctl stop dk-registry; docker rm -f dk-r1; docker rmi {image}; rm -r /tmp/dk-registry")


def test_a_pull_uses_the_users_credentials(lab, registry):
    options = {"name": "dk-r1", "image": registry, "command": "true", "state": "present", "pull": "always"}
    assert "no basic auth credentials" in lab.module("docker_container", options)["msg"]
    results = [lab.module("docker_container", options, env={"DOCKER_CONFIG": "/tmp/dk-registry"}) for _ in range(2)]
    assert [(result["failed"], result["changed"]) for result in results] == [(False, True), (False, False)]
    assert results[0]["container"]["Config"]["Labels"] == {"dk": "private"}
    assert "s3cret" not in str(results)


def test_a_daemon_behind_ssh(lab):
    # Stands in for ssh, as the lab's host has no key to itself.
    script = """#!/bin/sh
        [ "$*" = "-T -o BatchMode=yes -l me -- far docker system dial-stdio" ] || { echo no way >&2; exit 255; }
        unset DOCKER_HOST; exec docker system dial-stdio
    """
    lab.put("/tmp/dk-ssh/ssh", script, mode="755")
    results = [
        lab.module("docker_network", NET, env={"DOCKER_HOST": host, "PATH": "/tmp/dk-ssh:/usr/bin"})
        for host in ("ssh://me@far", "ssh://other")
    ]
    lab.sh("rm -r /tmp/dk-ssh; docker network inspect dk-net")
    assert results[0]["changed"]
    assert "no way" in results[1]["msg"]
