"""The audit of a large repository."""

import tempfile
import time
from pathlib import Path

TASKS = """
- name: Make a folder
  ansible.builtin.file: {path: "/srv/{{ item }}", state: directory, mode: "0755"}
- name: Install a package
  apt: name=curl state=present
- name: Run a container
  containers.podman.podman_container: {name: web, image: web, ports: ["80:80"]}
- name: Answer a prompt
  expect: {command: passwd, responses: {password: secret}}
"""


def seconds(lab, roles):
    """The time of a whole run, on roles of 100 tasks each."""
    with tempfile.TemporaryDirectory() as top:
        names = [f"role{number}" for number in range(roles)]
        for name in names:
            Path(top, "roles", name, "tasks").mkdir(parents=True)
            Path(top, "roles", name, "tasks/main.yml").write_text(TASKS * 25)
        Path(top, "site.yml").write_text(f"- hosts: all\n  roles: {names}\n")
        began = time.perf_counter()
        argv = ["ansible-playbook", "gopack.core.audit", "-e", f"gopack_audit={top}"]
        ran = lab.controller(argv, lab.ansible_env(), text=True)
        assert f"for {roles * 25} of {roles * 100} tasks" in ran.stdout.replace(",", ""), ran.stdout[-2000:]
        return time.perf_counter() - began


def measure(lab):
    return [("the audit of 1,000 and 10,000 tasks", f"{seconds(lab, 10):.1f} and {seconds(lab, 100):.1f} s")]


MEASURES = {"audit": measure}
