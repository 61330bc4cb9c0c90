"""gopack.core.audit: what it finds, and that a real run agrees."""

import json
import os
import subprocess
import textwrap

import pytest
from harness.lab import PEER_PYTHON
from harness.tools import NEWEST, ROOT, core_bin, need_peers, on_cores, peer_collections

OWN_MODULE = "from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json()\n"
# Each task that goes to Python says so in a comment on its first line.
PROJECT = {
    "site.yml": """
        - import_playbook: plays/more.yml
        - hosts: root
          ignore_errors: true
          collections: [community.general]
          vars:
            secret: !vault |
              $ANSIBLE_VAULT;1.1;AES256
              0000
            options: &options {path: /etc, prot: 22}
          roles: [web]
          tasks:
            - stat: path=/etc
            - stat: path=/etc novelty=1  # Python
            - python_requirements_info: {}  # Python
            - action: stat path=/etc
            - action: {module: expect, command: "true", responses: {}}  # Python
            - command: echo novelty=1
              args: {chdir: /}
            - shell: "true"  # Python
              args: {novelty: 1}
            - wait_for: {<<: *options}  # Python
            - wait_for: {path: /etc}
            - uri: {url: "http://127.0.0.1:1", use_gssapi: true}  # Python
            - uri: {url: "http://127.0.0.1:1", use_gssapi: no}
            - copy: {content: x, dest: /tmp/au-copy, decrypt: false}
            - template: {src: /dev/null, dest: /tmp/au-copy, trim_blocks: false}
            - file: {path: /tmp/au-copy, state: absent}
            - service: {name: ssh, state: started, pattern: sshd}
            - debug: {msg: !unsafe "{{"}
            - raw: "true"
            - ping: {}  # Python
            - ansible.builtin.ping: {}
            - community.general.python_requirements_info: {}
              delegate_to: localhost
              vars: {ansible_python_interpreter: "{{ ansible_playbook_python }}"}
            - module_defaults: {ansible.builtin.slurp: {novelty: 1}}
              block:
                - slurp: {src: /etc/hostname}  # Python
              always:
                - include_tasks: tasks/extra.yml
            - include_role: {name: web, tasks_from: other}
            - containers.podman.podman_network_info: {name: podman}
            - containers.podman.podman_image: {name: localhost/bb, build: {novelty: 1}}  # Python
    """,
    "plays/more.yml": """
        - hosts: root
          gather_facts: false
          tasks:
            - ansible.builtin.command: "true"
              notify: handler
          handlers:
            - name: handler  # Python
              community.general.python_requirements_info:
    """,
    "tasks/extra.yml": "- mount_facts: {}  # Python\r\n- getent: {database: passwd}",
    "roles/web/meta/main.yml": "dependencies: [{role: base}]",
    "roles/web/library/ping.py": OWN_MODULE,
    "roles/web/library/whoami.py": OWN_MODULE,
    "roles/web/tasks/main.yml": "- import_tasks: sub/inner.yml\n- whoami:  # Python\n",
    "roles/web/tasks/sub/inner.yml": "\ufeff- name: Inner  # Python\n  mount_facts:\n",
    "roles/web/tasks/other.yml": "- ansible.builtin.mount_facts:  # Python\n",
    "roles/web/tasks/unused.yml": "- ansible.builtin.expect:\n",
    "roles/base/tasks/main.yml": "- ansible.builtin.stat: {path: /}\n- whose:  # Python\n",
    "roles/base/library/whose.py": OWN_MODULE,
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return folder


@pytest.fixture
def audit(build, tmp_path_factory):
    def run(path, *variables, core=None, peers=True):
        out = tmp_path_factory.mktemp("audit") / "found.json"
        collections = [build.collections, *peer_collections() * peers]
        env = {**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_COLLECTIONS_PATH": ":".join(map(str, collections))}
        words = " ".join([f"gopack_audit={path.name} gopack_audit_json={out}", *variables])
        argv = [core_bin(core) / "ansible-playbook", "gopack.core.audit", "-e", words]
        ran = subprocess.run(argv, env=env, cwd=path.parent, input="", capture_output=True, text=True, check=False)
        return ran, json.loads(out.read_text()) if out.exists() else None

    return run


def places(found):
    return {place for entry in found["modules"] + found["options"] for place in entry["places"]}


def marked(folder):
    lines = ((path, *line) for path in folder.rglob("*.yml") for line in enumerate(path.read_text().split("\n"), 1))
    return {f"{path.relative_to(folder)}:{number}" for path, number, text in lines if text.endswith("# Python")}


@pytest.mark.newest_core
def test_it_predicts_the_tasks_that_go_to_python_in_a_real_run(lab, audit, tmp_path):
    need_peers()
    _, found = audit(write(tmp_path, PROJECT) / "site.yml")
    env = {"ANSIBLE_TRANSPORT": "gopack.core.ssh", "ANSIBLE_PYTHON_INTERPRETER": PEER_PYTHON}
    run = lab.playbook(tmp_path / "site.yml", "-v", env=env)
    fell_back = {os.path.relpath(result["_path"], tmp_path) for result in run if "gopack_fell_back" in result}
    assert places(found) == fell_back == marked(tmp_path)
    assert (found["undecided"], found["unreadable"]) == ([], [])


def test_the_examples_need_no_python(audit):
    """The examples' own tests run them on a host that has none."""
    ran, found = audit(ROOT / "examples", "gopack_audit_fail=undecided", peers=False)
    assert ran.returncode == 0, ran.stdout
    assert found["tasks"] > 30 and "Verdict: Runs with no Python on the host" in ran.stdout


@pytest.mark.parametrize("core", on_cores("2.14", NEWEST))
def test_a_repository_with_what_cannot_be_decided(audit, tmp_path, core):
    files = {
        "roles/web/tasks/main.yml": """
            - include_tasks: "setup-{{ ansible_os_family }}.yml"
            - include_tasks: main.yml
            - action: "{{ manager }} name=x"
            - stat: "{{ options }}"
            - get_url: {url: x, dest: y, ciphers: "{{ ciphers | default(omit) }}"}
            - include_role: {name: absent}
            - import_tasks: broken.yml
            - import_tasks: hidden.yml
            - {stat: {}, ping: {}}
            - podman_container: !custom {name: a}
            - &loop {block: [*loop]}
        """,
        "roles/web/tasks/setup-Debian.yml": "- expect: {}\n- uri: url=x ciphers=y\n",
        "roles/web/meta/main.yml": "collections: [containers.podman]",
        "roles/web/tasks/unused.yml": "# Nothing includes this.\n- expect: {}\n",
        "roles/web/tasks/broken.yml": "- name: [\n",
        "roles/web/tasks/hidden.yml": "$ANSIBLE_VAULT;1.1;AES256\n00\n",
        "requirements.yml": "- name: some.role\n  version: '1.0'\n",
        "group_vars/all.yml": "$ANSIBLE_VAULT;1.1;AES256\n00\n",
        "site.yml": "- hosts: all\n  roles: [web]\n",
    }
    ran, found = audit(write(tmp_path, files), "gopack_audit_fail=true", core=core, peers=False)
    tasks = "roles/web/tasks"
    where = [f"{tasks}/setup-Debian.yml:1", f"{tasks}/unused.yml:2"]
    assert found["modules"] == [{"module": "ansible.builtin.expect", "count": 2, "places": where}]
    assert [(entry["module"], entry["option"]) for entry in found["options"]] == [("ansible.builtin.uri", "ciphers")]
    undecided = sorted(place for entry in found["undecided"] for place in entry["places"])
    assert undecided == [f"{tasks}/main.yml:{line}" for line in (1, 3, 4, 5, 6, 9)]
    assert [entry["file"] for entry in found["unreadable"]] == [f"{tasks}/broken.yml", f"{tasks}/hidden.yml"]
    assert ran.returncode == 2
    assert f"  ansible.builtin.expect (2)\n      {where[0]}\n" in ran.stdout
    assert "\nVerdict: Needs Python on the host, for 3 of 7 tasks. The audit could not decide 8 places.\n" in ran.stdout


def test_a_role_alone_and_a_path_that_is_missing(audit, tmp_path):
    skeleton = {"roles/base/tests/test.yml": "- hosts: localhost\n  roles: [base]\n"}
    ran, found = audit(write(tmp_path, PROJECT | skeleton) / "roles/base")
    assert (ran.returncode, places(found)) == (0, {"tasks/main.yml:2"})
    ran, _ = audit(tmp_path / "absent")
    assert ran.returncode == 2 and "no such file or folder" in ran.stdout


def test_task_files_outside_roles(audit, tmp_path):
    files = {
        "site.yml": """
            - hosts: all
              tasks:
                - include_tasks: "setup-{{ os }}.yml"
                - import_tasks: fetch.yml
                - import_tasks: fetch.yml
                  module_defaults: {uri: {ciphers: x}}
        """,
        "setup-Debian.yml": "- shell: date\n- expect: command=x\n",
        "fetch.yml": "- uri: url=x\n",
    }
    _, found = audit(write(tmp_path, files) / "site.yml")
    assert places(found) == {"setup-Debian.yml:2", "fetch.yml:1"}


def test_ansible_lint_catches_a_misspelt_option(build, tmp_path):
    options = ["ports: [80], state: '{{ s }}'", "prots: [80], state: '{{ s }}'", "state: startde"]
    tasks = "".join(f"    - gopack.core.podman_container: {{name: web, {more}}}\n" for more in options)
    (tmp_path / "site.yml").write_text(f"- hosts: all\n  tasks:\n{tasks}")
    programs = core_bin("2.20")
    env = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}", "ANSIBLE_COLLECTIONS_PATH": str(build.collections)}
    argv = [
        programs / "ansible-lint",
        "--offline",
        "--nocolor",
        "--project-dir",
        ".",
        "-x",
        "name",
        "-f",
        "pep8",
        "site.yml",
    ]
    ran = subprocess.run(argv, env=env, cwd=tmp_path, input="", capture_output=True, text=True, check=False)
    name, choice = (line for line in ran.stdout.splitlines() if "args[module]" in line)
    assert name.startswith("site.yml:4") and "prots" in name
    assert choice.startswith("site.yml:5") and "startde is not one of" in choice
