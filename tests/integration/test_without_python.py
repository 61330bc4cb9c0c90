"""Unedited plays after gopack.core.bootstrap, on a host with no Python, on each ansible-core."""

import uuid

import pytest
from harness.tools import NEWEST, ROOT, core_and_pipelining, need_peers

pytestmark = [pytest.mark.engines, pytest.mark.plain_ssh]

SITE = r"""
- hosts: core
  become: true
  tasks:
    - {name: started, ansible.builtin.service: name=NAME.socket state=started}
    - {name: started again, ansible.builtin.service: name=NAME.socket state=started}
    - {name: copy, ansible.builtin.copy: {content: one, dest: DIR/file, mode: 0755, owner: core}}
    - {name: same mode, ansible.builtin.file: {path: DIR/file, mode: "u=rwx,go=rX"}}
    - {name: other content, ansible.builtin.copy: {content: two, dest: DIR/file}}
    - name: invalid
      ansible.builtin.copy: {content: three, dest: DIR/file, validate: grep -q two %s}
      ignore_errors: true
    - name: backrefs
      ansible.builtin.lineinfile:
        path: DIR/conf
        regexp: '^(?!sup)(?P<key>\w+) = \d'
        line: '\g<key> = 9'
        backrefs: true
    - {name: async, ansible.builtin.command: id -un, async: 60, poll: 1}
    - {name: connection, ansible.builtin.wait_for_connection: {timeout: 60}}
- hosts: root
  gather_facts: false
  tasks:
    - {name: become, ansible.builtin.command: id -un, become: true, become_user: core}
"""


@pytest.fixture
def name(lab):
    """Names the test's units, user, container and folders."""
    name = f"in-{uuid.uuid4().hex[:8]}"
    assert not lab.succeeds("command -v python3 python")
    yield name
    lab.sh(
        f"systemctl disable --now {name}.service; systemctl stop {name}.socket; podman rm -ft0 {name}; userdel {name};"
        f"rm -rf /opt/{name} /etc/{name} /run/{name} /etc/systemd/system/{name}.*; systemctl daemon-reload"
    )


@pytest.mark.versions
@pytest.mark.parametrize(("core", "pipelining"), core_and_pipelining((NEWEST, True), ("2.14", False)))
def test_everyday_tasks(lab, name, core, pipelining):
    folder = f"/etc/{name}"
    lab.put(f"{folder}/conf", "port = 1\nsupport = 2\n")
    lab.put(f"/etc/systemd/system/{name}.socket", f"[Socket]\nListenStream=/run/{name}\n")
    lab.put(f"/etc/systemd/system/{name}.service", "[Service]\nExecStart=/bin/true\n")
    site = lab.write_playbook(SITE.replace("NAME", name).replace("DIR", folder))
    run = lab.playbook(
        "gopack.core.bootstrap", site, "-e", f"gopack_prefix=/opt/{name}", core=core, pipelining=pipelining
    )
    expected = {
        "Gathering Facts": "ok",
        "started": "changed",
        "started again": "ok",
        "copy": "changed",
        "same mode": "ok",
        "other content": "changed",
        "invalid": "failed",
        "backrefs": "changed",
        "async": "changed",
        "connection": "ok",
        "become": "changed",
    }
    outcomes = {result["_task"]: outcome for result, outcome in zip(run, run.outcomes)}
    assert {task: outcomes[task] for task in expected} == expected
    assert "DEPRECATION" not in run.output, run.output
    assert (run["async"]["stdout"], run["become"]["stdout"]) == ("root", "core")
    assert lab.sh(f"systemctl is-active {name}.socket") == "active"
    assert lab.sh(f"stat -c '%a %U' {folder}/file; cat {folder}/file") == "755 core\ntwo"
    assert lab.sh(f"cat {folder}/conf") == "port = 9\nsupport = 2"
    assert lab.sh(f"ls -A {folder}").split() == ["conf", "file"]


@pytest.mark.versions
def test_the_first_boot_example_settles(lab, name):
    need_peers()
    arguments = ["first-boot.yml", "--limit", "core", "-e", f"app={name} image=localhost/bb"]
    assert lab.playbook(*arguments, cwd=ROOT / "examples").outcomes.count("changed") == 8
    assert lab.sh(f"systemctl is-active {name}; systemctl is-enabled {name}").split() == ["active", "enabled"]
    assert lab.sh(f"podman exec {name} wget -qO- 127.0.0.1").startswith("first booted")
    assert set(lab.playbook(*arguments, cwd=ROOT / "examples").outcomes) == {"ok"}
