"""The options that the connections to LXD and to Incus share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = """
options:
  remote_addr:
    description: The instance, as C(NAME) or C(REMOTE:NAME). Anything after a dot in the name is dropped.
    type: str
    default: inventory_hostname
    vars: [{name: inventory_hostname}, {name: ansible_host}, {name: ansible_lxd_host}, {name: ansible_incus_host}]
  remote_user:
    description: The user in the container. Unset, it is root.
    type: str
    ini: [{section: defaults, key: remote_user}]
    env: [{name: ANSIBLE_REMOTE_USER}]
    cli: [{name: user}]
    keyword: [{name: remote_user}]
    vars: [{name: ansible_user}, {name: ansible_lxd_user}, {name: ansible_incus_user}]
  executable:
    description: The POSIX shell in the container that runs commands.
    type: str
    default: /bin/sh
    vars: [{name: ansible_executable}, {name: ansible_lxd_executable}, {name: ansible_incus_executable}]
  engine:
    description:
      - Whose local socket and whose client files to use. C(auto) takes the engine that is there, and LXD when both are.
      - Unset, it is the engine that is there, and the one that the connection is named after when both are.
    type: str
    choices: [auto, lxd, incus]
    vars: [{name: ansible_lxd_engine}, {name: ansible_incus_engine}]
  remote:
    description: A remote from the files of lxc or incus. Unset, with no URL, it is the local socket.
    type: str
    vars: [{name: ansible_lxd_remote}, {name: ansible_incus_remote}]
  url:
    description: The server's address, in place of a remote.
    type: str
    vars: [{name: ansible_lxd_url}, {name: ansible_incus_url}]
  project:
    description: The instance's project. Unset, it is the remote's.
    type: str
    vars: [{name: ansible_lxd_project}, {name: ansible_incus_project}]
  config_dir:
    description: The folder of the client's files, if it is not where lxc or incus would look.
    type: str
    vars: [{name: ansible_lxd_config_dir}, {name: ansible_incus_config_dir}]
  server_cert:
    description: The server's certificate, as a path or PEM text, in place of the one pinned for its address.
    type: str
    vars: [{name: ansible_lxd_server_cert}, {name: ansible_incus_server_cert}]
  client_cert:
    description: The client's certificate, in place of the one in that folder.
    type: str
    vars: [{name: ansible_lxd_client_cert}, {name: ansible_incus_client_cert}]
  client_key:
    description: The client's key, in place of the one in that folder.
    type: str
    vars: [{name: ansible_lxd_client_key}, {name: ansible_incus_client_key}]
  lxd_become_method:
    description: A program to use in place of su for a user other than root. It is given C(USER -c COMMAND).
    type: str
    vars: [{name: lxd_become_method}, {name: incus_become_method}]
"""
