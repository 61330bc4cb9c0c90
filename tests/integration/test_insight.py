"""What a run shows of itself: tasks that go to Python, the trace and progress. And taking gopack off a host."""

import json
import re
import subprocess

import pytest
import yaml
from harness.lab import PEER_PYTHON
from harness.tools import ROOT

ONE_LINE = {"ANSIBLE_TRANSPORT": "gopack.core.ssh"}
UNSERVED = {"community.general.python_requirements_info": {}}


def words(text):
    return " ".join(text.split())


@pytest.mark.newest_core
def test_gopack_fallback(lab):
    engine = {"containers.podman.podman_network_info": {"novelty": 1}}
    nowhere = {"gopack_cache_dir": "/proc/none"}
    tasks = [
        {"name": "allow", **UNSERVED},
        {"name": "warn", "ansible.builtin.mount_facts": {}, "vars": {"gopack_fallback": "warn"}},
        {"name": "never", **UNSERVED, "vars": {"gopack_fallback": "never"}},
        {"name": "never, async", **UNSERVED, "vars": {"gopack_fallback": "never"}, "async": 60, "poll": 1},
        {"name": "never, served", "ping": {}, "vars": {"gopack_fallback": "never"}},
        {"name": "never, no place", "ping": {}, "vars": {"gopack_fallback": "never", **nowhere}},
        {"name": "no Python", **UNSERVED, "vars": {"ansible_python_interpreter": "/usr/bin/python3"}},
        engine,
        engine,
    ]
    run = lab.play(tasks, interpreter="python", env=ONE_LINE, args=["-v"], play={"ignore_errors": True})
    assert run.outcomes[:7] == ["ok", "ok", "failed", "failed", "ok", "failed", "failed"]
    assert "does not serve the module community.general.python_requirements_info" in run["allow"]["gopack_fell_back"]
    warnings = [words(text) for text in re.findall(r"^\[WARNING\]: (.*)", run.output, re.M)]
    assert [text for text in warnings if "python_requirements_info" in text] == []
    assert len([text for text in warnings if "serve the module ansible.builtin.mount_facts" in text]) == 1
    assert len([text for text in warnings if "novelty" in text and "without gopack's safeguards" in text]) == 1
    for name in ("never", "never, async", "never, no place"):
        assert "gopack_fallback is never" in run[name]["msg"]
    assert "python_requirements_info" in run["no Python"]["msg"] and "gopack.core.audit" in run["no Python"]["msg"]


def test_gopack_fallback_reaches_the_bootstraps_interpreter(lab):
    site = lab.write_playbook([{"hosts": "root", "ignore_errors": True, "tasks": [{"name": "mine", **UNSERVED}]}])
    variables = "gopack_prefix=/opt/in-never gopack_fallback=never"
    try:
        env = {"ANSIBLE_PYTHON_INTERPRETER": PEER_PYTHON}
        run = lab.playbook("gopack.core.bootstrap", site, "--limit", "root", "-e", variables, env=env)
    finally:
        lab.sh("rm -rf /opt/in-never")
    assert run["Gathering Facts"]["ansible_facts"] and "gopack_fallback is never" in run["mine"]["msg"]


@pytest.mark.engines
def test_the_trace_shows_programs_and_calls_without_secrets(lab):
    login = {"registry": "127.0.0.1:1", "username": "user", "password": "{{ 'MARKED' | lower }}"}
    tasks = [
        {"name": "podman", "gopack.core.podman_login": login},
        {"name": "systemd", "ansible.builtin.systemd": {"name": "ssh", "state": "started"}},
        {"name": "docker", "gopack.core.docker_container_info": {"name": "in-none"}},
        {"name": "lxd", "gopack.core.lxd_profile": {"name": "in-none", "state": "absent"}},
        {"name": "uri", "uri": {"url": "http://127.0.0.1:1/page?key=value"}},
        {"name": "quiet", "command": "true", "no_log": True, "register": "quiet"},
        {"name": "shown", "debug": {"msg": "{{ quiet.keys() | list }}"}},
    ]
    run = lab.play(tasks, env=ONE_LINE, args=["-vvv"], play={"ignore_errors": True})
    for name, call in {
        "podman": r"podman login .* -> 125",
        "systemd": r"systemd \w+ .*ssh",
        "docker": r"GET /v[\d.]+/containers/in-none/json -> 404",
        "lxd": r"GET .*/1.0/profiles/in-none -> 404",
        "uri": r"GET 127.0.0.1:1/page -> no answer",
    }.items():
        assert any(re.match(rf"[\d.]+ ms: .*{call}", line) for line in run[name]["gopack_trace"]), run[name]
    assert "rc" in run["shown"]["msg"] and "gopack_trace" not in run["shown"]["msg"]
    assert "marked" not in run.output
    assert "gopack_trace" not in lab.play(tasks[1:2], env=ONE_LINE, args=["-vv"])[0]


def test_a_long_task_shows_progress_and_leaves_json_alone(lab, tmp_path):
    hosts = {"shown": {}, "secret": {"hide": True}, "off": {"gopack_progress": False}}
    task = {"command": "sleep 7", "no_log": "{{ hide | default(false) }}", "delegate_to": "root"}
    task["vars"] = {"gopack_progress": "{{ inventory_hostname != 'off' }}"}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    book = lab.write_playbook([{"hosts": list(hosts), "gather_facts": False, "tasks": [task]}])
    env = {**lab.ansible_env(), **ONE_LINE, "ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json"}
    argv = ["ansible-playbook", "-i", env["ANSIBLE_INVENTORY"], "-i", tmp_path / "hosts.yml", book]
    ran = lab.controller(argv, env, text=True)
    results = json.loads(ran.stdout)["plays"][0]["tasks"][0]["hosts"]
    assert results["shown"]["stderr"] == ""
    assert len(re.findall(r"^\.\.\. \[[\d.]+\] command, [5-9]s: sleep$", ran.stderr, re.M)) == 1, ran.stderr


def test_version_and_help(build):
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert subprocess.check_output([build.binary, "--version"], text=True) == f"gopack {version}\n"
    assert "--version" in subprocess.check_output([build.binary, "--help"], text=True)


@pytest.fixture
def sandbox(lab):
    """A shell that sees fresh homes and system folders, so that the lab's own stay as they are."""
    root = "/srv/in-uninstall"
    folders = "opt var/lib var/tmp tmp run root/.cache home dev/shm"
    mounts = f'for f in {folders}; do mkdir -p {root}/$f /$f; mount --bind {root}/$f /$f; done; exec /bin/sh "$@"'
    lab.put(f"{root}/sh", f"#!/bin/sh\nexec unshare --mount sh -c '{mounts}' sh \"$@\"\n", mode="755")
    yield root
    lab.sh(f"rm -rf {root}")


def test_uninstall_removes_all_of_ours_unless_a_change_is_pending(lab, sandbox):
    def run(*arguments, **options):
        variables = f"ansible_shell_executable={sandbox}/sh"
        return lab.playbook(*arguments, "--limit", "root", "-e", variables, env=ONE_LINE, **options)

    def files():
        return lab.sh(f"cd {sandbox}; find . -path '*gopack*' | sort").split()

    run("gopack.core.bootstrap")
    state = f"{sandbox}/home/core/.local/state/gopack"
    lab.sh(
        f"cd {sandbox}; mkdir -p root/.cache/gopack var/lib/gopack/units run/gopack tmp/gopack-locks-7 tmp/gopack-mine"
    )
    lab.put(f"{state}/journal/a.undo", '{"resource":"container web","kind":"container","saved":{}}\n')
    lab.sh(f"chown -R core {sandbox}/home/core")
    before = files()
    assert "./opt/gopack/bin/gopack" in before

    refused = run("gopack.core.uninstall", must_pass=False)
    assert refused.status == 2 and "container web" in refused[0]["msg"] and files() == before
    lab.sh(f"rm {state}/journal/a.undo")
    assert run("gopack.core.uninstall", "--check")[0]["changed"] and len(files()) == len(before) - 1
    assert run("gopack.core.uninstall")[0]["changed"] and files() == ["./tmp/gopack-mine"]
    assert not run("gopack.core.uninstall")[0]["changed"]
