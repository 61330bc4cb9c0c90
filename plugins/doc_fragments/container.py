"""The options that the container connections share."""

from __future__ import annotations

import json

from ..plugin_utils.resident.options import OPTIONS


class ModuleDocFragment:
    # The ssh connection has these too.
    SERVING = "options:\n" + "".join(f"  {name}: {json.dumps(option)}\n" for name, option in OPTIONS.items())

    REACHING = """
  connect_timeout:
    description: Seconds that the engine, and ssh if it is used, may take to start a command.
    type: int
    default: 60
    vars: [{name: gopack_connect_timeout}]
  ssh_host:
    description:
      - Reach the engine on this host, C([user@]host[:port]), through your own ssh and its configuration.
      - The engine's other options, paths and remotes included, are then read on that host.
    type: str
    vars: [{name: gopack_ssh_host}]
  ssh_cache_dir:
    description: Where to keep the gopack binary on the SSH host, if the usual places will not do.
    type: str
    vars: [{name: gopack_ssh_cache_dir}]
  ssh_executable:
    description: The ssh program.
    type: str
    default: ssh
    ini: [{section: ssh_connection, key: ssh_executable}]
    env: [{name: ANSIBLE_SSH_EXECUTABLE}]
    vars: [{name: ansible_ssh_executable}]
  ssh_common_args:
    description: More arguments for ssh.
    type: str
    ini: [{section: ssh_connection, key: ssh_common_args}]
    env: [{name: ANSIBLE_SSH_COMMON_ARGS}]
    cli: [{name: ssh_common_args}]
    vars: [{name: ansible_ssh_common_args}]
  ssh_extra_args:
    description: Yet more arguments for ssh.
    type: str
    ini: [{section: ssh_connection, key: ssh_extra_args}]
    env: [{name: ANSIBLE_SSH_EXTRA_ARGS}]
    cli: [{name: ssh_extra_args}]
    vars: [{name: ansible_ssh_extra_args}]
  private_key_file:
    description: The key for the SSH host.
    type: str
    ini: [{section: defaults, key: private_key_file}]
    env: [{name: ANSIBLE_PRIVATE_KEY_FILE}]
    cli: [{name: private_key_file, option: --private-key}]
    vars: [{name: ansible_private_key_file}, {name: ansible_ssh_private_key_file}]
  host_key_checking:
    description: Whether ssh checks the SSH host's key.
    type: bool
    default: true
    ini: [{section: defaults, key: host_key_checking}, {section: ssh_connection, key: host_key_checking}]
    env: [{name: ANSIBLE_HOST_KEY_CHECKING}, {name: ANSIBLE_SSH_HOST_KEY_CHECKING}]
    vars: [{name: ansible_host_key_checking}, {name: ansible_ssh_host_key_checking}]
  control_path_dir:
    description: The folder for the socket of the shared SSH connection.
    type: str
    default: ~/.ansible/cp
    ini: [{section: ssh_connection, key: control_path_dir}]
    env: [{name: ANSIBLE_SSH_CONTROL_PATH_DIR}]
    vars: [{name: ansible_control_path_dir}]
"""

    DOCUMENTATION = SERVING + REACHING

    # The inventory plugin reaches the engines in the same way.
    INVENTORY = "options:" + REACHING
