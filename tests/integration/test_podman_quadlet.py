"""Quadlet files: what Podman 5's generator makes of them, the peer's files, and real services."""

import json
import re

import pytest
from harness.podman import Podman

pytestmark = pytest.mark.engines

FOLDER = "/tmp/p2-quadlet"
UNITS = "/etc/containers/systemd"
AWKWARD = [
    "two words",
    "it's",
    '"quoted"',
    "50% %h %%",
    "$HOME",
    "${HOME} $$ $(id)",
    "back\\slash\\",
    "line\nbreak\ttab",
    " é ",
    "#no ;comment",
    ";",
    "",
    "-dash",
]
CONTAINER = {"name": "p2-q", "image": "localhost/bb", "state": "quadlet"}
SERVICE = {**CONTAINER, "command": "sleep 1d", "network": "none", "stop_timeout": 0, "quadlet_state": "started"}
DIES = "sh -c 'echo bad config; exit 3'"
# A line of its own, as a message also quotes the command.
LAST_WORDS = "\n  bad config\n"


@pytest.fixture
def host(lab):
    podman = Podman(lab, "podman5")
    yield podman
    lab.sh(
        f"rm -rf {FOLDER}; if ls {UNITS}/p2-*; then systemctl stop 'p2-q*'; rm -r {UNITS}/p2-*;"
        " systemctl daemon-reload; systemctl reset-failed 'p2-q*'; fi"
    )
    podman.sh("rmi localhost/p2-moving localhost/p2-good; podman5 secret rm p2-q; podman5 network rm p2-q", check=False)


def generated(lab, folder):
    """The podman commands that the generator makes of a folder, as one text with no quoting."""
    ran = lab.run(f"QUADLET_UNIT_DIRS={folder} PODMAN=podman /opt/podman5/libexec/podman/quadlet -dryrun")
    assert ran.returncode == 0, ran.stderr
    lines = re.findall(r"^ExecStart(?:Pre)?=(.*)", ran.stdout, re.MULTILINE)
    return " ".join(lines).replace('"', "").replace("\\x20", " ") + " "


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
    assert [(mount["Source"], mount["Destination"]) for mount in found["Mounts"]] == [("/run/systemd", "/50%")]


def test_one_task_starts_restarts_and_rolls_back(host, lab):
    def task(**changes):
        return {"gopack.core.podman_container": {**SERVICE, "executable": "podman5", **changes}}

    look = {"gopack.core.podman_container_exec": {"name": "p2-q", "command": "env", "executable": "podman5"}}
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
        ]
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


def test_a_network_runs_as_a_service(host):
    task = {"name": "p2-q", "state": "quadlet", "subnet": "10.44.1.0/24", "quadlet_state": "started"}
    assert "warnings" not in host.task("network", task, check=True)
    host.settles("network", task)
    assert host.inspect("network", "p2-q")["subnets"][0]["subnet"] == "10.44.1.0/24"
    assert "keeps its settings" in host.task("network", {**task, "internal": True})["warnings"][0]
    first_file = {**task, "quadlet_filename": "p2-q2"}
    assert "keeps its settings" in host.task("network", first_file, check=True)["warnings"][0]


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


# For each module: a task's options, and what the generated command must hold for them.
EVERY_KIND = {
    "container": [
        ({"image": "localhost/bb", "command": "sh -c 'sleep 1d'"}, "localhost/bb sh -c sleep 1d"),
        ({"env": {"A": "b c", "N": 1}, "label": {"it": "it's"}}, "--env A=b c --env N=1"),
        ({"ports": ["80:80"], "volumes": ["%h/a:/a:Z"], "network": ["lan"]}, "-v %h/a:/a:Z"),
        ({"cap_add": ["NET_ADMIN", "KILL"], "user": "5:6", "init": True}, "--user 5:6"),
        ({"log_opt": {"tag": "t", "max_size": "1m"}, "tmpfs": {"/t": "rw"}}, "--log-opt max-size=1m"),
        ({"security_opt": ["no-new-privileges", "label=disable"], "memory": "1g"}, "--security-opt label=disable"),
        ({"etc_hosts": {"db": "10.44.0.9"}, "secrets": ["s,type=env"]}, "--add-host db:10.44.0.9"),
        ({"healthcheck": "true", "healthcheck_retries": 2, "privileged": True, "tty": False}, "--health-retries 2"),
        ({"cmd_args": ["--cpus 2", "--umask=077"], "restart_policy": "unless-stopped"}, "--cpus 2 --umask=077"),
        ({"quadlet_options": ["TimeoutStartSec=9", "[Install]\nWantedBy=default.target"]}, "--name p2-q"),
    ],
    "pod": [({"publish": ["81:81"], "label": {"a": "b"}, "dns": ["10.44.0.1"], "share_parent": False}, "--label a=b")],
    "network": [({"subnet": "10.44.2.0/24", "internal": True, "opt": {"vlan": 3, "mtu": 1400}}, "--opt vlan=3")],
    "volume": [({"label": {"a": "b"}, "options": ["type=tmpfs", "device=tmpfs"]}, "--opt type=tmpfs")],
    "image": [({"name": "example.test/p2-q:1", "arch": "arm64", "validate_certs": False}, "example.test/p2-q:1")],
}
# What the peer's files lose or break.
MENDED = {
    "container": [
        ({"image": "localhost/bb", "command": ["echo", "it's"], "rootfs": False, "env": {}}, "echo it's"),
        ({"http_proxy": True, "sig_proxy": False, "tls_verify": False}, "--sig-proxy=false --tls-verify=false"),
        ({"pod": "plain", "sdnotify": "container", "pid_file": "/p"}, "--sdnotify=container"),
        ({"env_merge": {"PATH": "${PATH}:/b"}, "volume": ["/a:/a", ""]}, "--env-merge PATH=$${PATH}:/b"),
        ({"device_cgroup_rule": "c 42:* rwm", "sysctl": {"a.b": "1 2"}}, "--sysctl a.b=1 2"),
        ({"restart_policy": "on-failure:3", "entrypoint": ""}, "--entrypoint= "),
    ],
    "pod": [({"infra": True, "no_hosts": True, "network_alias": ["db"]}, "--network-alias db --no-hosts ")],
    "network": [
        ({"net_config": [{"subnet": "10.44.3.0/24", "gateway": "10.44.3.9"}]}, "--gateway 10.44.3.9"),
        ({"route": ["10.44.9.0/24,10.44.3.2"], "opt": {"driver_mtu": "1300"}}, "--route 10.44.9.0/24,10.44.3.2"),
    ],
    "volume": [({"label": {"a": "b c"}}, "--label a=b c")],
    "image": [({"name": "example.test/p2-q", "tag": "2", "username": "me", "password": "hunter2"}, "p2-q:2")],
}


@pytest.mark.parametrize("table", [EVERY_KIND, pytest.param(MENDED, marks=pytest.mark.long)], ids=["same", "mended"])
def test_the_generator_takes_our_files_and_the_peers_are_no_change(host, lab, table):
    tasks = {kind: {"name": "p2-q", "state": "quadlet"} for kind in table}
    for kind, rows in table.items():
        for options, _ in rows:
            tasks[kind].update(options)
    peers = [{f"containers.podman.podman_{kind}": {**tasks[kind], "quadlet_dir": f"{FOLDER}/peer"}} for kind in tasks]
    lab.play(peers, interpreter="python")
    for kind, task in tasks.items():
        adopted = host.task(kind, {**task, "quadlet_dir": f"{FOLDER}/peer"})
        assert (adopted["failed"], adopted["changed"], "warnings" in adopted) == (False, False, table is MENDED), (
            adopted
        )
        host.settles(kind, {**task, "quadlet_dir": f"{FOLDER}/ours"})

    commands = generated(lab, f"{FOLDER}/ours")
    for _, expected in (row for rows in table.values() for row in rows):
        assert expected in commands
    assert "hunter2" not in commands
    if table is EVERY_KIND:
        lab.sh(f"diff -r {FOLDER}/peer {FOLDER}/ours")
    else:
        login = f"{FOLDER}/ours/p2-q.image.auth.json"
        assert f"--authfile {login}" in commands
        assert list(json.loads(lab.sh(f"cat {login}"))["auths"]) == ["example.test"]
        assert lab.sh(f"stat -c %a {login}") == "600"


SAMPLES = {"int": 7, "list": ["x"], "dict": {"k": "v"}}
SPECIAL = {"log_opt": {"tag": "t", "path": "/p"}, "expose": ["80"], "pod": "p2-q.pod", "restart_policy": "always"}
SPECIAL["mount"] = ["type=bind,src=/a,dst=/b"]
LEFT_OUT = ("name", "state", "executable", "generate_systemd", "etc_hosts", "cmd_args", "userns", "quadlet_", "sub")


@pytest.mark.long
@pytest.mark.parametrize("truth", [True, False])
def test_every_option_of_the_peer_at_once(host, lab, truth):
    tasks = {}
    for kind in ("pod", "container"):
        module = f"containers.podman.podman_{kind}"
        manual = json.loads(lab.controller(["ansible-doc", "--json", module], lab.ansible_env()).stdout)[module]["doc"]
        tasks[kind] = {"name": "p2-q", "state": "quadlet"}
        for name, row in manual["options"].items():
            sample = {**SAMPLES, "bool": truth}.get(row["type"], "x")
            if "choices" in row:
                sample = row["choices"][:1] if row["type"] == "list" else row["choices"][0]
            if not name.startswith(LEFT_OUT) and (kind, name) != ("pod", "blkio_weight_device"):
                tasks[kind][name] = SPECIAL.get(name, sample)
    peers = [{f"containers.podman.podman_{kind}": {**tasks[kind], "quadlet_dir": f"{FOLDER}/peer"}} for kind in tasks]
    lab.play(peers, interpreter="python")
    for kind, task in tasks.items():
        assert host.outcome(kind, {**task, "quadlet_dir": f"{FOLDER}/peer"}) == "ok"
        host.settles(kind, {**task, "quadlet_dir": f"{FOLDER}/ours"})
    manuals = host.sh("--help; podman5 run --help; podman5 create --help; podman5 pod create --help")
    hidden = {"--kernel-memory"}
    used = set(re.findall(r" (--[a-z0-9-]+)", generated(lab, f"{FOLDER}/ours")))
    assert used - set(re.findall(r"--[a-z0-9-]+", manuals)) <= hidden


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
