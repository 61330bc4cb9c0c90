"""What the interpreter hands to a real Python, and async jobs through both entries."""

import json
import uuid

import pytest
from harness.lab import PEER_PYTHON
from harness.tools import NEWEST, core_and_pipelining

pytestmark = pytest.mark.plain_ssh

WITH_PYTHON = {"environment": {"GOPACK_PYTHON": PEER_PYTHON}}

OWN_PING = """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(ping="from the library")
"""

# What apt and dnf do to reach the system's Python.
RESPAWNS = """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.respawn import has_respawned, probe_interpreters_for_module, respawn_module
module = AnsibleModule({"under": {}})
if not has_respawned():
    respawn_module(probe_interpreters_for_module([module.params["under"]], "json"))
module.exit_json(respawned=True)
"""

WANTS_JSON = """#!/usr/bin/python
# WANT_JSON
import json, sys
print(json.dumps({"got": json.load(open(sys.argv[1]))["word"]}))
"""


@pytest.fixture
def folder(lab):
    path = f"/tmp/in-{uuid.uuid4().hex[:8]}"
    lab.sh(f"mkdir -m 1777 {path}")
    yield path
    lab.sh(f"rm -rf {path}")


@pytest.fixture
def library(tmp_path):
    for name, source in {"ping": OWN_PING, "respawns": RESPAWNS, "wants_json": WANTS_JSON}.items():
        (tmp_path / f"{name}.py").write_text(source)
    return {"ANSIBLE_LIBRARY": str(tmp_path)}


@pytest.mark.parametrize(("core", "pipelining"), core_and_pipelining((NEWEST, True), ("2.14", False)))
def test_what_is_not_served_goes_to_python_or_fails_by_name(lab, library, core, pipelining):
    unserved = {"ansible.builtin.expect": {"command": "true", "responses": {}}}
    program = {"ansible.builtin.command": {"argv": [lab.binary, "-c", "print(6 * 7)"]}}
    typo = {"ansible.builtin.wait_for": {"prot": 22}}
    tasks = [
        {"name": "short", "getent": {"database": "passwd", "key": "root"}},
        {"name": "loop", "stat": {"name": "{{ item }}"}, "loop": ["/etc"], "register": "found"},
        {"name": "echo", "debug": {"msg": "{{ found.results[0].invocation.module_args }}"}},
        {"name": "own", "ping": {}, **WITH_PYTHON},
        {"name": "own, no Python", "ping": {}},
        {"name": "own, legacy", "ansible.legacy.ping": {}, **WITH_PYTHON},
        {"name": "module, no Python", **unserved},
        {"name": "option, no Python", **typo},
        {"name": "option", **typo, **WITH_PYTHON},
        {"name": "program, no Python", **program},
        {"name": "program", **program, **WITH_PYTHON},
        {"name": "respawn", "respawns": {"under": PEER_PYTHON}, **WITH_PYTHON},
        {"name": "json", "wants_json": {"word": "é"}, **WITH_PYTHON},
    ]
    play = {"ignore_errors": True, "vars": {"ansible_inject_invocation": True}}
    run = lab.play(tasks, interpreter="gopack", play=play, env=library, core=core, pipelining=pipelining)
    assert "root" in run["short"]["ansible_facts"]["getent_passwd"]
    assert run["echo"]["msg"].items() >= {"path": "/etc", "name": "/etc", "follow": False}.items()
    assert run["own"]["ping"] == run["own, legacy"]["ping"] == "from the library"
    for name, missing in {
        "own": "ansible.legacy.ping",
        "module": "ansible.builtin.expect",
        "option": "prot",
    }.items():
        result = run[f"{name}, no Python"]
        assert result["failed"]
        assert missing in result["msg"]
        assert "docs/reference/served.md" in result["msg"]
    assert "Unsupported parameters" in run["option"]["msg"]
    assert "no Python" in run["program, no Python"]["stderr"]
    assert run["program"]["stdout"] == "42"
    assert run["respawn"]["respawned"]
    assert run["json"]["got"] == "é"


@pytest.mark.parametrize(("core", "pipelining"), core_and_pipelining((NEWEST, True)))
def test_an_engine_module_that_falls_back_warns(lab, core, pipelining):
    task = {"ansible.builtin.systemd": {"name": "ssh", "novelty": 1}, "ignore_errors": True, **WITH_PYTHON}
    run = lab.play([task], interpreter="gopack", core=core, pipelining=pipelining)
    assert "Unsupported parameters" in run[0]["msg"]
    assert "without gopack's safeguards" in " ".join(run.output.split())


@pytest.mark.versions
@pytest.mark.parametrize(("core", "pipelining"), core_and_pipelining((NEWEST, True), ("2.20", False)))
def test_async_jobs(lab, folder, core, pipelining):
    tasks = f"""
    - name: start
      ansible.builtin.shell: until test -e {folder}/go; do sleep 0.1; done; echo released
      async: 120
      poll: 0
      register: job
    - {{name: running, ansible.builtin.async_status: {{jid: "{{{{ job.ansible_job_id }}}}"}}}}
    - ansible.builtin.command: touch {folder}/go
    - name: finished
      ansible.builtin.async_status: {{jid: "{{{{ job.ansible_job_id }}}}"}}
      register: status
      until: status is finished
      retries: 60
      delay: 1
    - {{name: cleanup, ansible.builtin.async_status: {{jid: "{{{{ job.ansible_job_id }}}}", mode: cleanup}}}}
    - {{name: gone, ansible.builtin.async_status: {{jid: "{{{{ job.ansible_job_id }}}}"}}}}
    - {{name: fails, ansible.builtin.shell: exit 3, async: 60, poll: 1, become: true, become_user: core}}
    - {{name: overruns, ansible.builtin.shell: "echo $$ >{folder}/pid; exec sleep 777", async: 3, poll: 1}}
    - {{name: shim, gopack.core.systemd: {{name: ssh, state: started}}, async: 60, poll: 1}}
    - {{name: shim fails, gopack.core.systemd: {{name: in-none, state: started}}, async: 60, poll: 1}}
    - {{name: parallel facts, gather_facts: {{parallel: true, gather_subset: min}}}}
    """
    places = {"ansible_async_dir": f"{folder}/jobs", "ansible_remote_tmp": f"{folder}/tmp"}
    lab.sh(f"mkdir -m 1777 {folder}/jobs {folder}/tmp")
    play = {"ignore_errors": True, "vars": places}
    run = lab.play(tasks, interpreter="gopack", play=play, core=core, pipelining=pipelining)
    assert (run["start"]["started"], run["running"]["finished"]) == (1, 0)
    assert isinstance(run["start"]["started"], bool) == (core == NEWEST or core >= "2.19")
    assert (run["finished"]["stdout"], run["finished"]["changed"]) == ("released", True)
    assert run["cleanup"]["erased"].startswith(f"{folder}/jobs/")
    assert run["gone"]["msg"] == "could not find job"
    assert (run["fails"]["failed"], run["fails"]["rc"]) == (True, 3)
    assert run["overruns"]["failed"]
    lab.sh(f"timeout 60 sh -c 'while grep -q 777 /proc/$(cat {folder}/pid)/cmdline; do sleep 0.1; done'")
    assert (run["shim"]["failed"], run["shim"]["changed"], run["shim"]["finished"]) == (False, False, 1)
    assert run["shim fails"]["failed"]
    assert "in-none" in run["shim fails"]["msg"]
    assert run["parallel facts"]["ansible_facts"]["ansible_distribution"] == "Debian"
    assert lab.sh(f"find {folder}/tmp -name 'AnsiballZ_command.py'") == ""


@pytest.mark.long
def test_python_and_gopack_poll_each_others_jobs(lab):
    tasks = [
        {"gopack.core.systemd": {"name": "ssh", "state": "started"}, "async": 60, "poll": 1},
        {"name": "theirs", "ansible.builtin.command": "echo hello", "async": 60, "poll": 0, "register": "job"},
        {
            "name": "ours",
            "ansible.builtin.async_status": {"jid": "{{ job.ansible_job_id }}"},
            "vars": {"ansible_python_interpreter": lab.binary},
            "register": "status",
            "until": "status is finished",
            "retries": 60,
            "delay": 1,
        },
    ]
    run = lab.play(tasks, interpreter="python")
    assert run.outcomes == ["ok", "changed", "changed"]
    assert run["ours"]["stdout"] == "hello"
    lab.sh(f"rm {run['theirs']['results_file']}")


def test_a_job_that_overruns_records_why_in_a_private_file(lab, folder):
    request = json.dumps({"_ansible_module_name": "wait_for", "timeout": 777})
    started = json.loads(lab.sh(f"ANSIBLE_ASYNC_DIR={folder} {lab.binary} --async-task j1 1", stdin=request))
    path = started["results_file"]
    lab.sh(f"timeout 60 sh -c 'until grep -q Timeout {path}; do sleep 0.1; done'")
    assert lab.sh(f"stat -c %a {path}") == "600"
    assert not lab.succeeds(f"test -e /proc/{json.loads(lab.sh(f'cat {path}'))['child_pid']}")
