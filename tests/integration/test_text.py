"""Quotes, newlines, `$(…)`, `%`, a leading dash and non-ASCII text stay text, or are refused by name."""

import json
import shlex

import pytest
from harness.lxd import CLIENT

pytestmark = pytest.mark.engines

DIR = "/srv/text"
TEXTS = ["tx \"a\" 'b'", "tx\nline", f"tx$(touch {DIR}/ran)", "tx%n%%", "--help", "-a", "tx-é日本"]
PLAIN = "tx-plain"
VALUE = " ".join(TEXTS[::-1]) + ", a=b\\"
RUN = {"image": "localhost/bb", "command": ["sleep", "1d"], "state": "present"}

# The module, what else it needs, and a command that finds the thing by the name in $1.
NAMED = [
    ("podman_container", RUN, 'podman container exists -- "$1"'),
    ("podman_pod", {"infra": False}, 'podman pod exists -- "$1"'),
    ("podman_network", {}, 'podman network exists -- "$1"'),
    ("podman_volume", {}, 'podman volume exists -- "$1"'),
    ("podman_secret", {"data": "hidden"}, 'podman secret inspect -- "$1"'),
    ("docker_container", RUN, 'docker container inspect -- "$1"'),
    ("docker_network", {}, 'docker network inspect -- "$1"'),
    ("docker_volume", {}, 'docker volume inspect -- "$1"'),
    ("lxd_profile", {}, f'{CLIENT} profile show -- "$1"'),
    ("systemd_unit", {"content": "[Service]\nExecStart=/bin/true\n"}, 'systemctl cat -- "$1"'),
]


@pytest.fixture(autouse=True)
def no_text_is_run(lab):
    lab.sh(f"rm -rf {DIR}; mkdir {DIR}")
    yield
    assert lab.sh(f"ls {DIR}; rm -rf {DIR}") == ""


def test_a_text_that_reaches_a_shell_leaves_a_file(lab):
    """The control for `no_text_is_run`."""
    lab.sh(f"echo {TEXTS[2]}")
    assert lab.sh(f"ls {DIR}; rm -f {DIR}/ran") == "ran"


@pytest.mark.parametrize(("module", "more", "finder"), NAMED, ids=[row[0] for row in NAMED])
def test_names(lab, module, more, finder):
    def exists(name):
        # Unlike a bare exit status, this fails the test if the lab is down.
        return lab.sh(f"set -- {shlex.quote(name)}; if {finder} >/dev/null 2>&1; then echo yes; fi") == "yes"

    # The plain name is the control. It must work, so the others are not refused for some other reason.
    for text in [PLAIN, *TEXTS]:
        name = text + ".service" if module == "systemd_unit" else text
        result = lab.module(module, {"name": name, **more})
        if result["failed"]:
            assert text != PLAIN and not exists(name), result["msg"]
            assert "name" in result["msg"].lower() or text in result["msg"], result["msg"]
            continue
        try:
            assert exists(name) and result["changed"], (name, result)
            assert not lab.module(module, {"name": name, **more})["changed"], name
        finally:
            assert lab.module(module, {"name": name, "state": "absent"})["changed"], name
        assert not exists(name), name


@pytest.mark.parametrize(("engine", "labels"), [("podman", "label"), ("docker", "labels")])
def test_a_containers_values(lab, engine, labels):
    task = {**RUN, "name": "tx-c", "env": {"V": VALUE}, labels: {"v": VALUE}, "command": ["echo", *TEXTS]}
    try:
        assert [lab.module(f"{engine}_container", task)["changed"] for _ in range(2)] == [True, False]
        config = json.loads(lab.sh(f"{engine} container inspect tx-c"))[0]["Config"]
        assert (config["Labels"]["v"], config["Cmd"]) == (VALUE, ["echo", *TEXTS])
        assert f"V={VALUE}" in config["Env"]
    finally:
        lab.sh(f"{engine} rm -f tx-c", check=False)


@pytest.mark.parametrize(
    ("module", "option", "reader"),
    [
        ("podman_volume", "label", "podman volume inspect tx-r"),
        ("podman_pod", "label", "podman pod inspect tx-r"),
        ("docker_volume", "labels", "docker volume inspect tx-r"),
        ("lxd_profile", "config", f"{CLIENT} query /1.0/profiles/tx-r"),
    ],
)
def test_other_values(lab, module, option, reader):
    task = {"name": "tx-r", option: {"user.v": VALUE}}
    try:
        results = [lab.module(module, task) for _ in range(2)]
        assert [(result["changed"], result["failed"]) for result in results] == [(True, False), (False, False)], results
        assert json.dumps(VALUE) in json.dumps(json.loads(lab.sh(reader)))
    finally:
        lab.module(module, {"name": "tx-r", "state": "absent"})
