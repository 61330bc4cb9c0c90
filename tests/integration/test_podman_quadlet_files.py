"""Quadlet files: what Podman 5's generator makes of ours, and that the peer's are no change."""

import json
import re

import pytest
from harness.podman import Podman
from harness.quadlet import every_option, generated
from harness.tools import older_peer_collections, peer_collections, unavailable

pytestmark = pytest.mark.engines

FOLDER = "/tmp/p2-quadlet-files"
PEERS = pytest.mark.parametrize("peer", ["newest", "older"])


@pytest.fixture
def host(lab):
    yield Podman(lab, "podman5")
    lab.sh(f"rm -rf {FOLDER}")


def peer_path(peer):
    found = peer_collections() if peer == "newest" else older_peer_collections()
    if not found:
        unavailable("the Python collections are not installed: they need micromamba")
    return str(found[0])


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
        (
            {"quadlet_options": ["AutoUpdate=local", "[Install]\nWantedBy=default.target"]},
            "--label io.containers.autoupdate=local",
        ),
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


@pytest.mark.versions
@PEERS
@pytest.mark.parametrize("table", [EVERY_KIND, pytest.param(MENDED, marks=pytest.mark.long)], ids=["same", "mended"])
def test_the_generator_takes_our_files_and_the_peers_are_no_change(host, lab, table, peer):
    tasks = {kind: {"name": "p2-q", "state": "quadlet"} for kind in table}
    for kind, rows in table.items():
        for options, _ in rows:
            tasks[kind].update(options)
    peers = [{f"containers.podman.podman_{kind}": {**tasks[kind], "quadlet_dir": f"{FOLDER}/peer"}} for kind in tasks]
    lab.play(peers, interpreter="python", env={"ANSIBLE_COLLECTIONS_PATH": peer_path(peer)})
    for kind, task in tasks.items():
        adopted = host.task(kind, {**task, "quadlet_dir": f"{FOLDER}/peer"})
        # The older peer leaves AutoUpdate in [Service].
        departs = table is MENDED or (kind, peer) == ("container", "older")
        assert (adopted["failed"], adopted["changed"], "warnings" in adopted) == (False, False, departs), adopted
        host.settles(kind, {**task, "quadlet_dir": f"{FOLDER}/ours"})

    commands = generated(lab, f"{FOLDER}/ours")
    for _, expected in (row for rows in table.values() for row in rows):
        assert expected in commands
    assert "hunter2" not in commands
    if table is EVERY_KIND and peer == "newest":
        lab.sh(f"diff -r {FOLDER}/peer {FOLDER}/ours")
    if table is MENDED:
        login = f"{FOLDER}/ours/p2-q.image.auth.json"
        assert f"--authfile {login}" in commands
        assert list(json.loads(lab.sh(f"cat {login}"))["auths"]) == ["example.test"]
        assert lab.sh(f"stat -c %a {login}") == "600"


@PEERS
@pytest.mark.parametrize("truth", [True, pytest.param(False, marks=pytest.mark.long)])
def test_every_option_of_the_peer_at_once(host, lab, truth, peer):
    tasks = {kind: every_option(lab, kind, truth, peer_path(peer)) for kind in EVERY_KIND}
    peers = [{f"containers.podman.podman_{kind}": {**tasks[kind], "quadlet_dir": f"{FOLDER}/peer"}} for kind in tasks]
    lab.play(peers, interpreter="python", env={"ANSIBLE_COLLECTIONS_PATH": peer_path(peer)})
    for kind, task in tasks.items():
        assert host.outcome(kind, {**task, "quadlet_dir": f"{FOLDER}/peer"}) == "ok"
        host.settles(kind, {**task, "quadlet_dir": f"{FOLDER}/ours"})
    commands = ("", "run", "create", "pod create", "network create", "volume create", "image pull")
    manuals = " ".join(host.sh(f"{command} --help") for command in commands)
    hidden = {"--kernel-memory", "--macvlan"}
    used = set(re.findall(r" (--[a-z0-9-]+)", generated(lab, f"{FOLDER}/ours")))
    assert used - set(re.findall(r"--[a-z0-9-]+", manuals)) <= hidden


# The two peers lay each of these out in their own way.
TAILS = [
    ["[Install]", "WantedBy=default.target"],
    ["[Unit]\nAfter=a.service\n", "\n[Install]\nWantedBy=default.target\n"],
    ["[Install]\nWantedBy=default.target", "PodmanArgs=--cpus 2"],
    ["PodmanArgs=--cpus 2\n[Install]\nWantedBy=default.target"],
    ["TimeoutStartSec=9", "Environment=A=1", "# a remark", ""],
    ["[Service]\nTimeoutStartSec=9"],
]


@PEERS
def test_the_peers_sections_are_no_change(host, lab, peer):
    base = {"state": "quadlet", "quadlet_dir": FOLDER}
    container = {**base, "image": "localhost/bb", "restart_policy": "always"}
    tasks = [("container", {**container, "name": f"c{i}", "quadlet_options": tail}) for i, tail in enumerate(TAILS)]
    for kind in ("pod", "network", "volume", "image"):
        tasks.append((kind, {**base, "name": "other", "quadlet_options": TAILS[0]}))
    peers = [{f"containers.podman.podman_{kind}": task} for kind, task in tasks]
    written = lab.play(peers, interpreter="python", env={"ANSIBLE_COLLECTIONS_PATH": peer_path(peer)})
    for edit in ("true", rf"sed -i 's/$/ \t\r/' {FOLDER}/*"):
        before = lab.sh(f"{edit}; cksum {FOLDER}/*")
        for kind, task in tasks:
            assert host.outcome(kind, task) == "ok", task
        assert lab.sh(f"cksum {FOLDER}/*") == before
    for (kind, task), theirs in zip(tasks, written, strict=True):
        ours = host.task(kind, {**task, "quadlet_options": ["[Install]\nWantedBy=other.target"]})
        assert ours["changed"]
        assert ours["diff"].keys() >= theirs["diff"].keys() == {"before", "after"}
        assert "other.target" in ours["diff"]["after"]
