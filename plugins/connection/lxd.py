"""The connection to LXD instances."""

from __future__ import annotations

DOCUMENTATION = """
name: lxd
short_description: Run tasks in LXD instances
description:
  - Uses LXD's REST API, by socket, named remote or URL, and needs no lxc program.
  - The container needs a POSIX shell, C(cat) and C(wc), and no Python or SSH server.
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.container
  - ansible.builtin.connection_pipelining
options:
  remote_addr:
    description: The instance, as C(NAME) or C(REMOTE:NAME). Anything after a dot in the name is dropped.
    type: str
    default: inventory_hostname
    vars: [{name: inventory_hostname}, {name: ansible_host}, {name: ansible_lxd_host}]
  remote_user:
    description: The user in the container. Unset, it is root.
    type: str
    ini: [{section: defaults, key: remote_user}]
    env: [{name: ANSIBLE_REMOTE_USER}]
    cli: [{name: user}]
    keyword: [{name: remote_user}]
    vars: [{name: ansible_user}, {name: ansible_lxd_user}]
  executable:
    description: The POSIX shell in the container that runs commands.
    type: str
    default: /bin/sh
    vars: [{name: ansible_executable}, {name: ansible_lxd_executable}]
  remote:
    description: A remote from lxc's files. Unset, with no URL, it is the local socket.
    type: str
    vars: [{name: ansible_lxd_remote}]
  url:
    description: The server's address, in place of a remote.
    type: str
    vars: [{name: ansible_lxd_url}]
  project:
    description: The instance's project. Unset, it is the remote's.
    type: str
    vars: [{name: ansible_lxd_project}]
  config_dir:
    description: The folder of lxc's files, if it is not where lxc would look.
    type: str
    vars: [{name: ansible_lxd_config_dir}]
  server_cert:
    description: The server's certificate, as a path or PEM text, in place of the one pinned for its address.
    type: str
    vars: [{name: ansible_lxd_server_cert}]
  client_cert:
    description: The client's certificate, in place of lxc's.
    type: str
    vars: [{name: ansible_lxd_client_cert}]
  client_key:
    description: The client's key, in place of lxc's.
    type: str
    vars: [{name: ansible_lxd_client_key}]
  lxd_become_method:
    description: A program to use in place of su for a user other than root. It is given C(USER -c COMMAND).
    type: str
    vars: [{name: lxd_become_method}]
"""

from typing import Any

from ..plugin_utils.container import ContainerConnection

SERVER_OPTIONS = ("remote", "url", "project", "config_dir", "server_cert", "client_cert", "client_key")


class Connection(ContainerConnection):
    transport = "gopack.core.lxd"
    default_user = "root"

    def engine_request(self) -> dict[str, Any]:
        server = {name: self.get_option(name) for name in SERVER_OPTIONS}
        return {"lxd": {**server, "su": self.get_option("lxd_become_method")}}
