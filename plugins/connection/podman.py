"""The connection to Podman containers."""

from __future__ import annotations

DOCUMENTATION = """
name: podman
short_description: Run tasks in Podman containers
description:
  - Uses C(podman exec), as root or rootless.
  - The container needs a POSIX shell, C(cat) and C(wc), and no Python or SSH server.
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.container
  - ansible.builtin.connection_pipelining
options:
  remote_addr:
    description: The container's name or ID.
    type: str
    default: inventory_hostname
    vars: [{name: inventory_hostname}, {name: ansible_host}, {name: ansible_podman_host}]
    env: [{name: ANSIBLE_PODMAN_HOST}]
  remote_user:
    description: The user in the container. Unset, it is the container's own.
    type: str
    ini: [{section: defaults, key: remote_user}]
    env: [{name: ANSIBLE_REMOTE_USER}]
    cli: [{name: user}]
    keyword: [{name: remote_user}]
    vars: [{name: ansible_user}, {name: ansible_podman_user}]
  executable:
    description: The POSIX shell in the container that runs commands.
    type: str
    default: /bin/sh
    vars: [{name: ansible_executable}]
  podman_executable:
    description: The podman program.
    type: str
    default: podman
    ini: [{section: defaults, key: podman_executable}]
    env: [{name: ANSIBLE_PODMAN_EXECUTABLE}]
    vars: [{name: ansible_podman_executable}]
  podman_extra_args:
    description: Podman's global options, such as C(--root) or C(--connection).
    type: str
    ini: [{section: defaults, key: podman_extra_args}]
    env: [{name: ANSIBLE_PODMAN_EXTRA_ARGS}]
    vars: [{name: ansible_podman_extra_args}]
  container_timeout:
    description: Seconds that a command may run. With 0 there is no limit.
    type: int
    default: 0
    ini: [{section: defaults, key: podman_timeout}]
    env: [{name: ANSIBLE_PODMAN_TIMEOUT}]
    vars: [{name: ansible_podman_timeout}]
  extra_env_vars:
    description: Environment variables for every command.
    type: dict
    vars: [{name: ansible_podman_extra_env}]
  working_directory:
    description: The folder in which commands start.
    type: str
    vars: [{name: ansible_podman_working_directory}]
  privilege_escalation_method:
    description: With C(sudo), modules run under C(sudo -n) in the container. The others leave that to become.
    type: str
    default: auto
    choices: [auto, none, sudo]
    vars: [{name: ansible_podman_privilege_escalation}]
"""

import shlex
from typing import Any

from ..plugin_utils.bytecode import ROUTER, load

load(*ROUTER, "binaries", "container")

from ..plugin_utils.container import ContainerConnection, environment


class Connection(ContainerConnection):
    transport = "gopack.core.podman"

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        if sudoable and self.get_option("privilege_escalation_method") == "sudo":
            cmd = shlex.join(["sudo", "-n", self.get_option("executable"), "-c", cmd])
        return super().exec_command(cmd, in_data, sudoable)

    def obstacle(self) -> str | None:
        if self.get_option("privilege_escalation_method") == "sudo":
            return "ansible_podman_privilege_escalation is set: use become in its place"
        return None

    def command_timeout(self) -> float | None:
        return self.get_option("container_timeout") or None

    def engine_request(self) -> dict[str, Any]:
        return {
            "dir": self.get_option("working_directory"),
            "env": environment(self.get_option("extra_env_vars")),
            "podman": {
                "executable": self.get_option("podman_executable"),
                "extra_args": self.get_option("podman_extra_args"),
                "timeout": self.get_option("container_timeout"),
            },
        }
