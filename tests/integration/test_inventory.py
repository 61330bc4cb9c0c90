"""The inventory plugin gopack.core.instances."""

import json

import pytest
import yaml
from harness import lxd
from harness.lab import ADDRESS, KEY, SSH_OPTIONS
from harness.tools import NEWEST

pytestmark = pytest.mark.engines

TEMPLATE = "{{ 6 * 7 }}"
SSH = {"private_key_file": str(KEY), "ssh_common_args": " ".join(SSH_OPTIONS)}
SOURCES = [
    {"engine": lxd.ENGINE, "ssh_host": f"root@{ADDRESS}", "name": "system"},
    {"engine": "podman", "ssh_host": f"core@{ADDRESS}", "prefix": "rootless-"},
    {"engine": "docker", "ssh_host": f"root@{ADDRESS}"},
]
RUNNING = {
    "iv-a.iv-team": f"gopack.core.{lxd.ENGINE}",
    "rootless-iv-a": "gopack.core.podman",
    "iv-d": "gopack.core.docker",
}
DEAD = {"name": "dead", "url": "unix:/nowhere/unix.socket"}


@pytest.fixture(scope="module", autouse=True)
def estate(lab):
    labels = f"-l suite=iv -l 'text={TEMPLATE}' localhost/bb sleep 1000"
    with lxd.tiny_image(lab, "iv-image"):
        try:
            lxd.lxc(lab, "project create iv-team -c features.images=false -c features.profiles=false")
            lxd.lxc(lab, f"launch iv-image iv-a --project iv-team -c user.suite=iv -c 'user.text={TEMPLATE}'")
            lxd.lxc(lab, "init --empty iv-a -c user.suite=iv -c user.user-data=iv-hush")
            lab.sh(f"podman run -d --name iv-a {labels}", user="core")
            lab.sh(f"docker run -d --name iv-d -l com.docker.compose.project=iv-shop {labels}")
            yield
        finally:
            lab.sh("podman rm -f -t0 iv-a", user="core", check=False)
            lab.sh("docker rm -f iv-d", check=False)
            for command in ("delete -f iv-a", "delete -f iv-a --project iv-team", "project delete iv-team"):
                lxd.lxc(lab, command, check=False)


def write(path, **options):
    path.write_text(yaml.safe_dump({"plugin": "gopack.core.instances", "sources": SOURCES, **SSH, **options}))
    return path


def listed(lab, path, *arguments):
    """What ansible-inventory lists, or None if the file does not load, and its messages."""
    env = {**lab.ansible_env(), "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true"}
    ran = lab.controller(["ansible-inventory", "-i", path, "--list", *arguments], env, text=True)
    return json.loads(ran.stdout) if ran.returncode == 0 else None, " ".join(ran.stderr.split())


@pytest.mark.versions
@pytest.mark.parametrize("core", [NEWEST, pytest.param("2.14", marks=pytest.mark.only_on("bookworm"))])
def test_a_play_runs_on_what_was_found_and_labels_stay_text(lab, tmp_path, core):
    inventory = write(
        tmp_path / "a.yml",
        compose={"copied": "gopack_instance.labels.text", "joined": "'is ' ~ gopack_instance.labels.text"},
        groups={"mine": "gopack_instance.labels.suite == 'iv'"},
        keyed_groups=[{"key": "gopack_instance.labels.text", "prefix": "text"}],
    )
    content = "{{ [gopack_instance.labels.text, copied, joined] | join('|') }}"
    tasks = [
        {"copy": {"dest": "/tmp/iv", "content": content}},
        {"name": "read", "command": "cat /tmp/iv"},
        {"name": "show", "debug": {"msg": "{{ [ansible_connection, group_names, gopack_instance.addresses] }}"}},
    ]
    play = lab.write_playbook([{"hosts": "mine:&state_running", "gather_facts": False, "tasks": tasks}])
    run = lab.playbook(play, "-i", inventory, core=core)
    assert [task["stdout"] for task in run if task["_task"] == "read"] == [f"{TEMPLATE}|{TEMPLATE}|is {TEMPLATE}"] * 3
    shown = {task["_host"]: task["msg"] for task in run if task["_task"] == "show"}
    assert {host: connection for host, (connection, *_) in shown.items()} == RUNNING
    expected = {f"engine_{lxd.ENGINE}", "source_system", "project_iv_team", "profile_default", "label_suite_iv"}
    assert expected | {"text____6___7___"} <= set(shown["iv-a.iv-team"][1])
    assert "project_iv_shop" in shown["iv-d"][1]
    assert shown["iv-d"][2]["bridge"][0] in lab.sh("docker inspect iv-d")
    assert "WARNING" not in run.output


def test_a_source_that_is_down_is_named_and_the_others_stay(lab, tmp_path):
    unknown = {"engine": "docker", "ssh_host": f"root@{ADDRESS}:1"}
    found, messages = listed(lab, write(tmp_path / "a.yml", sources=[DEAD, unknown, *SOURCES]))
    assert set(found["label_suite_iv"]["hosts"]) == {"iv-a", *RUNNING} and "iv-a" in found["state_stopped"]["hosts"]
    assert "source dead: cannot reach LXD at unix:///nowhere" in messages and "Connection refused" in messages
    assert "iv-hush" not in json.dumps(found)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sources": [DEAD]}, "cannot list the source dead"),
        ({"sources": [SOURCES[0], {**SOURCES[1], "prefix": ""}]}, "both have iv-a; give one a prefix"),
        *(
            pytest.param(*case, marks=pytest.mark.long)
            for case in [
                ({"sources": [DEAD, SOURCES[0]], "unreachable": "fail"}, "cannot list the source dead"),
                ({"sources": [{**SOURCES[0], "project": "iv-none"}]}, "Project not found"),
                ({"sources": [{"engine": "podman", "remote": "a"}]}, "cannot have remote"),
                ({"sources": [{"remote": ["a"]}]}, "must be a str"),
                ({"sources": ["hostb"]}, "must be a mapping"),
                ({"state": ["running"]}, "has no option state"),
            ]
        ),
    ],
)
def test_what_cannot_be_listed_fails_with_the_reason(lab, tmp_path, options, reason):
    found, messages = listed(lab, write(tmp_path / "a.yml", **options))
    assert found is None and reason in messages


@pytest.mark.long
def test_a_source_is_asked_once_and_then_the_cache(lab, tmp_path):
    lab.put("/tmp/iv-podman", '#!/bin/sh\necho "$*" >>/tmp/iv-calls\nexec podman "$@"\n', mode="755")
    source = {**SOURCES[1], "executable": "/tmp/iv-podman"}
    cache = {"cache": True, "cache_plugin": "jsonfile", "cache_connection": str(tmp_path / "cache")}
    path = write(tmp_path / "a.yml", sources=[source], states=["running"], **cache)
    try:
        first, second = listed(lab, path), listed(lab, path)
        assert first == second and first[0]["label_suite_iv"]["hosts"] == ["rootless-iv-a"]
        assert lab.sh("cat /tmp/iv-calls") == "ps --all --format=json"
        write(path, sources=[source, SOURCES[2]], **cache)
        assert "iv-d" in listed(lab, path)[0]["engine_docker"]["hosts"] and lab.sh("wc -l </tmp/iv-calls") == "1"
        listed(lab, path, "--flush-cache")
        assert lab.sh("wc -l </tmp/iv-calls") == "2"
    finally:
        lab.sh("rm -f /tmp/iv-podman /tmp/iv-calls")
