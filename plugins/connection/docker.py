"""The connection to Docker containers."""

from __future__ import annotations

DOCUMENTATION = """
name: docker
short_description: Run tasks in Docker containers
description:
  - Uses the Engine API, as the C(DOCKER_*) variables or the options here say, and needs no docker program.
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
    vars: [{name: inventory_hostname}, {name: ansible_host}, {name: ansible_docker_host}]
  remote_user:
    description: The user in the container. Unset, it is the container's own.
    type: str
    ini: [{section: defaults, key: remote_user}]
    env: [{name: ANSIBLE_REMOTE_USER}]
    cli: [{name: user}]
    keyword: [{name: remote_user}]
    vars: [{name: ansible_user}, {name: ansible_docker_user}]
  executable:
    description: The POSIX shell in the container that runs commands.
    type: str
    default: /bin/sh
    vars: [{name: ansible_executable}]
  docker_host:
    description: The daemon's address. Unset, it is C(DOCKER_HOST) or the local socket.
    type: str
    vars: [{name: ansible_docker_docker_host}]
  api_version:
    description: The version of the Engine API to speak.
    type: str
    vars: [{name: ansible_docker_api_version}]
  container_timeout:
    description: Seconds to wait for the daemon's first answer.
    type: int
    ini: [{section: docker_connection, key: timeout}]
    env: [{name: ANSIBLE_DOCKER_TIMEOUT}]
    vars: [{name: ansible_docker_timeout}]
  tls:
    description: Encrypt a TCP connection.
    type: bool
    vars: [{name: ansible_docker_tls}]
  validate_certs:
    description: Encrypt a TCP connection and check the daemon's certificate.
    type: bool
    vars: [{name: ansible_docker_validate_certs}]
  tls_hostname:
    description: The name that the daemon's certificate must carry.
    type: str
    vars: [{name: ansible_docker_tls_hostname}]
  ca_path:
    description: The authority that signed the daemon's certificate.
    type: str
    vars: [{name: ansible_docker_ca_cert}, {name: ansible_docker_ca_path}]
  client_cert:
    description: The certificate to show the daemon.
    type: str
    vars: [{name: ansible_docker_client_cert}]
  client_key:
    description: The key of that certificate.
    type: str
    vars: [{name: ansible_docker_client_key}]
  docker_extra_args:
    description: The docker program's C(--host) and C(--tls) options. Any other is refused.
    type: str
    ini: [{section: docker_connection, key: extra_cli_args}]
    vars: [{name: ansible_docker_extra_args}]
  extra_env:
    description: Environment variables for every command.
    type: dict
    vars: [{name: ansible_docker_extra_env}]
  working_dir:
    description: The folder in which commands start.
    type: str
    ini: [{section: docker_connection, key: working_dir}]
    env: [{name: ANSIBLE_DOCKER_WORKING_DIR}]
    vars: [{name: ansible_docker_working_dir}]
  privileged:
    description: Give commands extended privileges.
    type: bool
    default: false
    ini: [{section: docker_connection, key: privileged}]
    env: [{name: ANSIBLE_DOCKER_PRIVILEGED}]
    vars: [{name: ansible_docker_privileged}]
"""

from typing import Any

from ..plugin_utils.bytecode import ROUTER, load

load(*ROUTER, "binaries", "container")

from ..plugin_utils.container import ContainerConnection, environment

DAEMON_OPTIONS = "docker_host api_version tls validate_certs tls_hostname ca_path client_cert client_key"


class Connection(ContainerConnection):
    transport = "gopack.core.docker"

    def engine_request(self) -> dict[str, Any]:
        daemon = {name: self.get_option(name) for name in DAEMON_OPTIONS.split()}
        return {
            "dir": self.get_option("working_dir"),
            "env": environment(self.get_option("extra_env")),
            "docker": {
                "daemon": {**daemon, "timeout": self.get_option("container_timeout")},
                "extra_args": self.get_option("docker_extra_args"),
                "privileged": self.get_option("privileged"),
            },
        }
