"""Images and logins, against a registry in the lab that wants a password."""

import shlex

import pytest
from harness.podman import ENGINES, Podman

pytestmark = pytest.mark.engines

REGISTRY = "127.0.0.1:8250"
PASSWORD = "s3cr:et 'word"
LOGIN = {"username": "deploy", "password": PASSWORD}
HTPASSWD = "deploy:$2b$04$gopackgopackgopackgopObJVe7OZvCMsCP1tz0GF1kiwySffpTr6"
CONFIG = f"""version: 0.1
storage: {{filesystem: {{rootdirectory: /tmp/p2-registry/data}}}}
http: {{addr: "{REGISTRY}"}}
auth: {{htpasswd: {{realm: lab, path: /tmp/p2-registry/htpasswd}}}}
"""
IMAGE = f"{REGISTRY}/p2-image"


@pytest.fixture(scope="module")
def registry(lab):
    lab.put("/tmp/p2-registry/config.yml", CONFIG)
    lab.put("/tmp/p2-registry/htpasswd", HTPASSWD)
    lab.sh("systemd-run --collect -u p2-registry docker-registry serve /tmp/p2-registry/config.yml")
    lab.sh(f"timeout 60 bash -c 'until : </dev/tcp/{REGISTRY.replace(':', '/')}; do sleep 0.1; done'")
    yield
    lab.sh("systemctl stop p2-registry; rm -rf /tmp/p2-registry")


@pytest.fixture(params=ENGINES)
def host(lab, registry, request):
    podman = Podman(lab, request.param)
    podman.files = lab.sh("mkdir -p ~/p2-images && echo ~/p2-images", podman.user)
    yield podman
    podman.sh(f"rmi {IMAGE}:1 localhost/p2-built; rm -rf {podman.files}", check=False)


def recording(host):
    """A podman that notes its arguments."""
    script = f'#!/bin/sh\necho "$@" >>{host.files}/argv\nexec {host.executable} "$@"\n'
    host.lab.put(f"{host.files}/podman", script, "755", host.user)
    return {"executable": f"{host.files}/podman"}


def test_build_push_pull_and_remove(host, lab):
    image = {"name": IMAGE, "tag": "1", "validate_certs": False, **recording(host)}
    text = "FROM scratch\nCOPY word /\n"
    lab.put(f"{host.files}/context/word", "one", user=host.user)
    build = {**image, "path": f"{host.files}/context", "build": {"container_file": text}}
    assert host.outcome("image", build, check=True) == "changed"
    assert not host.has("image", f"{IMAGE}:1")
    host.settles("image", build)
    lab.put(f"{host.files}/context/Containerfile", text + "ENV A=1\r\n", user=host.user)
    host.settles("image", {**build, "build": {}})
    built = host.inspect("image", f"{IMAGE}:1")
    assert "A=1" in built["Config"]["Env"]

    assert "cannot push" in host.outcome("image", {**image, "push": True})
    assert host.task("image", {**image, **LOGIN, "push": True})["actions"] == [f"Pushed image {IMAGE}:1"]
    host.settles("image", {**image, "state": "absent"})
    assert "`pull` is false" in host.outcome("image", {**image, "pull": False})
    assert "cannot pull" in host.outcome("image", {**image, **LOGIN, "password": "wrong"})
    pulled = host.task("image", {**image, **LOGIN})
    assert (pulled["actions"], pulled["image"][0]["Id"]) == ([f"Pulled image {IMAGE}:1"], built["Id"])
    assert host.outcome("image", {**image, **LOGIN, "force": True}) == "ok"
    host.settles("image", {"name": built["Id"][:12], "state": "absent"})

    derived = {**image, **LOGIN, "name": "p2-built:latest", "build": {"container_file": f"FROM {IMAGE}:1\nENV B=2\n"}}
    host.settles("image", derived)
    assert "s3cr" not in lab.sh(f"cat {host.files}/argv", host.user)


@pytest.mark.versions
def test_platform(host, lab):
    image = {"name": IMAGE, "tag": "1", "validate_certs": False, **LOGIN}
    lab.put(f"{host.files}/context/word", "one", user=host.user)
    build = {**image, "path": f"{host.files}/context", "build": {"container_file": "FROM scratch\nCOPY word /\n"}}
    flags = "--tls-verify=false --creds " + shlex.quote(f"deploy:{PASSWORD}")
    host.sh("manifest create localhost/p2-list")
    try:
        for arch in ("s390x", "arm64"):
            host.settles("image", {**build, "platform": f"linux/{arch}"})
            assert host.inspect("image", f"{IMAGE}:1")["Architecture"] == arch
            host.sh(f"push {flags} {IMAGE}:1 {IMAGE}:{arch}")
            host.sh(f"manifest add {flags} localhost/p2-list docker://{IMAGE}:{arch}")
        host.sh(f"manifest push --all {flags} localhost/p2-list docker://{IMAGE}:1")
    finally:
        host.sh("manifest rm localhost/p2-list")
    for arch, platform in (("s390x", "linux/s390x"), ("arm64", "linux/arm64/v8")):
        host.settles("image", {**image, "platform": platform})
        assert host.inspect("image", f"{IMAGE}:1")["Architecture"] == arch
    # An image that was pushed for one platform is all that a pull for another can get.
    assert host.outcome("image", {**image, "push": True}) == "changed"
    result = host.task("image", {**image, "platform": "linux/s390x"})
    assert not result["changed"] and "is for linux/arm64" in result["warnings"][0], result
    assert "mutually exclusive" in host.outcome("image", {**image, "platform": "linux/arm64", "arch": "arm64"})
    quadlet = {"name": IMAGE, "state": "quadlet", "quadlet_dir": host.files, "platform": "linux/s390x"}
    host.settles("image", quadlet)
    assert "linux/s390x" in lab.sh(f"cat {host.files}/*.image", host.user)


@pytest.mark.versions
def test_login_and_logout(host, lab):
    place = {"registry": REGISTRY, "authfile": f"{host.files}/auth.json", **recording(host)}
    login = {**place, **LOGIN, "tlsverify": False}
    assert host.outcome("logout", place) == "ok"
    assert "cannot log in" in host.outcome("login", {**login, "password": "wrong"})
    assert host.outcome("login", login, check=True) == "changed"
    host.settles("login", login)
    assert host.outcome("login", login, check=True) == "ok"
    assert host.outcome("login", {**place, "tlsverify": False}) == "ok"
    assert host.outcome("logout", place, check=True) == "changed"
    assert host.sh(f"login --authfile {place['authfile']} --get-login {REGISTRY}") == "deploy"
    host.settles("logout", place)
    assert "s3cr" not in lab.sh(f"cat {host.files}/argv", host.user)


@pytest.mark.long
def test_login_from_a_secret_into_the_default_file(host):
    host.sh("secret create p2-login -", stdin=PASSWORD + "\n")
    try:
        host.settles("login", {"registry": REGISTRY, "username": "deploy", "secret": "p2-login", "tlsverify": False})
        assert host.sh(f"login --get-login {REGISTRY}") == "deploy"
    finally:
        host.sh("secret rm p2-login")
        host.settles("logout", {"registry": REGISTRY})


@pytest.mark.long
def test_a_push_to_an_archive(host, lab):
    archive = f"{host.files}/a b.tar"
    push = {"name": "localhost/bb", "push": True, "push_args": {"transport": "oci-archive", "dest": archive}}
    assert host.outcome("image", push) == "changed"
    assert "index.json" in lab.sh(f"tar tf '{archive}'", host.user)


@pytest.mark.long
def test_an_image_quadlet_pulls_with_its_login(lab, registry):
    host = Podman(lab, "podman5")
    image = {"name": IMAGE, "tag": "quadlet", "validate_certs": False, **LOGIN}
    push = {**image, "name": "localhost/bb:latest", "push": True, "push_args": {"dest": f"{IMAGE}:quadlet"}}
    assert host.outcome("image", push) == "changed"
    service = {**image, "state": "quadlet", "quadlet_state": "started"}
    try:
        host.settles("image", service)
        assert host.has("image", f"{IMAGE}:quadlet")
        assert host.task("image", {**service, "password": "wrong"})["failed"]
        assert host.outcome("image", service) == "ok"
    finally:
        lab.run("systemctl stop p2-image-image; rm /etc/containers/systemd/p2-image.*; systemctl daemon-reload")
        host.sh(f"untag {IMAGE}:quadlet {IMAGE}:quadlet", check=False)
