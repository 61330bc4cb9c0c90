"""Quadlet files as real services, on Podman 5."""

import pytest
from harness.podman import PODMAN5, Podman
from harness.quadlet import AWKWARD, remove_services, systemctl

pytestmark = pytest.mark.engines

FOLDER = "/tmp/p2-quadlet"
UNITS = "/etc/containers/systemd"
CONTAINER = {"name": "p2-q", "image": "localhost/bb", "state": "quadlet"}
SERVICE = {**CONTAINER, "command": "sleep 1d", "network": "none", "stop_timeout": 0, "quadlet_state": "started"}
DIES = "sh -c 'echo bad config; exit 3'"
# A line of its own, as a message also quotes the command.
LAST_WORDS = "\n  bad config\n"


ROOT_AND_ROOTLESS = pytest.mark.parametrize(
    "host", ["podman5", pytest.param("rootless", marks=pytest.mark.only_on("forky"))], indirect=True
)


@pytest.fixture
def host(lab, request):
    podman = Podman(lab, getattr(request, "param", "podman5"))
    yield podman
    remove_services(podman, "p2-q")
    lab.sh(f"rm -rf {FOLDER}")
    for removal in ("rmi localhost/p2-moving localhost/p2-good", "secret rm p2-q", "network rm p2-q"):
        podman.sh(removal, check=False)


@pytest.mark.versions
@ROOT_AND_ROOTLESS
def test_a_service_gets_its_text_unharmed(host):
    texts = {f"K{i}": text for i, text in enumerate(AWKWARD)}
    check = 'test "$K1" = "it\'s" && echo "100%"'
    command = ["sh", "-c", "exec sleep 1d", *AWKWARD]
    task = {**SERVICE, "command": command, "env": texts, "label": texts, "annotation": texts, "healthcheck": check}
    host.settles("container", {**task, "tmpfs": {"/a b": "size=1m"}, "volume": ["%t/systemd:/50%:ro"]})
    found = host.inspect("container", "p2-q")
    config = found["Config"]
    assert config["Cmd"] == command
    assert {f"{key}={text}" for key, text in texts.items()} <= set(config["Env"])
    assert texts.items() <= config["Labels"].items()
    assert texts.items() <= config["Annotations"].items()
    assert config["Healthcheck"]["Test"] == ["CMD-SHELL", check]
    assert "/a b" in found["HostConfig"]["Tmpfs"]
    runtime = "/run" if host.user == "root" else host.lab.sh("echo $XDG_RUNTIME_DIR", host.user)
    assert [(mount["Source"], mount["Destination"]) for mount in found["Mounts"]] == [(f"{runtime}/systemd", "/50%")]


@pytest.mark.versions
@ROOT_AND_ROOTLESS
def test_one_task_starts_restarts_and_rolls_back(host, lab):
    def task(**changes):
        return {"gopack.core.podman_container": {**SERVICE, "executable": PODMAN5, **changes}}

    look = {"gopack.core.podman_container_exec": {"name": "p2-q", "command": "env", "executable": PODMAN5}}
    # It never reports that it is ready, so its start fails however slow the host is.
    dies = {"command": DIES, "sdnotify": "container", "log_driver": "passthrough"}
    run = lab.play(
        [
            {**task(), "check_mode": True},
            task(),
            task(),
            task(env={"A": "2"}),
            {**task(**dies), "ignore_errors": True},
            {**task(quadlet_options=["Nonesuch=1"]), "ignore_errors": True},
            task(env={"A": "2"}),
            look,
            task(env={"A": "2"}, quadlet_state="stopped"),
            task(env={"A": "2"}, quadlet_state="stopped"),
        ],
        host=host.user,
    )
    assert run.outcomes == ["changed", "changed", "ok", "changed", "failed", "failed", "ok", "changed", "changed", "ok"]
    assert LAST_WORDS in run[4]["msg"]
    assert "Nonesuch" in run[5]["msg"]
    assert "A=2" in run[7]["stdout"]
    assert not host.has("container", "p2-q")


@pytest.mark.long
@pytest.mark.parametrize("driver", ["k8s-file", "passthrough"])
def test_a_container_that_dies_at_once_shows_its_output(host, driver):
    # Several times, as Podman removes a log file, and is still cleaning up when this settle_time has passed.
    for _ in range(5):
        task = {**SERVICE, "command": DIES, "log_driver": driver, "settle_time": 0.1}
        assert LAST_WORDS in host.outcome("container", task)


@pytest.mark.long
def test_a_change_behind_a_name_restarts_the_service(host, lab):
    def build(line):
        host.sh("build -q -t localhost/p2-moving -f - /mnt", stdin=f"FROM localhost/bb\n{line}\n")

    build("ENV V=1")
    lab.put(f"{FOLDER}/env", "A=1\n")
    host.sh("secret create p2-q -", stdin="one")
    command = "sh -c 'test -z \"$BAD\" && exec sleep 1d'"
    task = {**SERVICE, "image": "localhost/p2-moving", "command": command}
    task |= {"env_file": f"{FOLDER}/env", "secrets": ["p2-q"]}
    host.settles("container", task)

    lab.put(f"{FOLDER}/env", "A=2\n")
    host.settles("container", task)
    host.settles("secret", {"name": "p2-q", "data": "two"})
    host.settles("container", task)
    build("ENV V=2")
    host.settles("container", task)
    seen = "exec p2-q sh -c 'echo $A $V $(cat /run/secrets/p2-q)'"
    assert host.sh(seen) == "2 2 two"

    host.sh("tag localhost/p2-moving localhost/p2-good")
    build("ENV BAD=1")
    assert "former image" in host.outcome("container", task)
    assert host.sh(seen) == "2 2 two"
    host.sh("tag localhost/p2-good localhost/p2-moving")
    lab.put(f"{FOLDER}/env", "A=3\nBAD=1\n")
    assert "former image" in host.outcome("container", task)
    assert host.sh(seen) == "2 2 two"
    assert lab.sh(f"ls -d {UNITS}/p2-*") == f"{UNITS}/p2-q.container"

    lab.put(f"{FOLDER}/env", "A=3\n")
    host.settles("container", task)
    host.settles("container", {**task, "env": {"V": "9"}, "quadlet_state": None})
    assert host.sh(seen) == "3 2 two"
    host.settles("container", {**task, "env": {"V": "9"}})
    assert host.sh(seen) == "3 9 two"


@pytest.mark.long
def test_a_service_does_not_remove_a_container_made_by_hand(host, lab):
    mine = host.sh("create --name p2-q --network none localhost/bb true")
    try:
        assert "recreate: true" in host.outcome("container", SERVICE)
        assert host.inspect("container", "p2-q")["Id"] == mine
        assert not lab.succeeds(f"test -e {UNITS}/p2-q.container")
        assert host.outcome("container", {**SERVICE, "recreate": True}) == "changed"
    finally:
        host.sh(f"rm -fi {mine}")
    first = host.inspect("container", "p2-q")["Id"]
    assert host.outcome("container", SERVICE) == "ok"
    assert host.outcome("container", {**SERVICE, "force_restart": True}) == "changed"
    assert host.inspect("container", "p2-q")["Id"] != first


def test_a_service_does_not_remove_a_pod_made_by_hand(host):
    host.sh("create --pod new:p2-q --name p2-q-member localhost/bb true")
    try:
        assert "recreate: true" in host.outcome("pod", {"name": "p2-q", "state": "quadlet", "quadlet_state": "started"})
        assert host.has("container", "p2-q-member")
    finally:
        host.sh("pod rm -f p2-q")


@pytest.mark.versions
def test_a_network_runs_as_a_service(host):
    task = {"name": "p2-q", "state": "quadlet", "subnet": "10.44.1.0/24", "quadlet_state": "started"}
    assert "warnings" not in host.task("network", task, check=True)
    host.settles("network", task)
    assert host.inspect("network", "p2-q")["subnets"][0]["subnet"] == "10.44.1.0/24"
    host.settles("network", {**task, "internal": True})
    assert host.inspect("network", "p2-q")["internal"]


def test_without_quadlet_state_only_the_file_is_written(host, lab):
    task, path = {**CONTAINER, "quadlet_dir": FOLDER, "quadlet_filename": "web"}, f"{FOLDER}/web.container"
    assert host.outcome("container", task, check=True) == "changed"
    assert not lab.succeeds(f"test -e {FOLDER}")
    host.settles("container", {**task, "executable": "p2-nonesuch"})
    assert lab.sh(f"stat -c %a {path}") == "640"
    host.settles("container", {**task, "quadlet_file_mode": "go="})
    # The peer's file for each second task is our file for the one before.
    host.settles("container", {**task, "tls_verify": False})
    host.settles("container", {**task, "command": ["echo", "a", "b"]})
    host.settles("container", {**task, "command": ["echo", "a b"]})
    assert lab.sh(f"stat -c %a {path}; ls -A {FOLDER}").split() == ["600", "web.container"]


@pytest.mark.long
def test_a_pod_runs_as_a_service_with_its_member(host):
    pod = {"name": "p2-q", "state": "quadlet", "quadlet_state": "started", "hostname": "one", "network": ["none"]}
    member = {**SERVICE, "name": "p2-q-member", "network": None, "pod": "p2-q"}
    host.settles("pod", pod)
    host.settles("container", member)
    assert host.sh("exec p2-q-member hostname") == "one"
    host.settles("pod", {**pod, "hostname": "two"})
    assert not host.task("container", member)["failed"]
    assert host.sh("exec p2-q-member hostname") == "two"


@pytest.mark.versions
@ROOT_AND_ROOTLESS
def test_a_service_of_the_peer_is_not_restarted(host, lab):
    options = ["AutoUpdate=local", "[Install]\nWantedBy=default.target"]
    task = {**SERVICE, "restart_policy": "always", "quadlet_options": options, "executable": PODMAN5}
    peers = {name: given for name, given in task.items() if name != "quadlet_state"}
    lab.play([{"containers.podman.podman_container": peers}], host=host.user, interpreter="python")
    lab.sh(f"{systemctl(host)} daemon-reload && {systemctl(host)} start p2-q", host.user)
    first = host.inspect("container", "p2-q")["Id"]
    adopted = host.task("container", task)
    assert (adopted["failed"], adopted["changed"], adopted.get("warnings")) == (False, False, None)
    assert host.inspect("container", "p2-q")["Id"] == first

    host.settles("container", {**task, "env": {"A": "1"}})
    assert host.inspect("container", "p2-q")["Config"]["Labels"]["io.containers.autoupdate"] == "local"
    assert lab.sh(f"{systemctl(host)} show p2-q -P Restart", host.user) == "always"
