#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_container
short_description: Manage LXD and Incus containers and virtual machines
description:
  - Creates an instance, keeps its settings, and starts, stops, freezes or deletes it. An instance is never rebuilt, and is started only when C(state) asks for that.
  - If an instance does not start with new settings, it gets its former ones back, and runs again if it ran before.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.general.lxd_container) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.lxd).
options:
  architecture:
    description: The instance's architecture, such as C(x86_64).
    type: str
  client_cert:
    description: The client's certificate. Defaults to C(client.crt) in C(config_dir).
    type: path
    aliases:
      - cert_file
  client_key:
    description: The client's key. Defaults to C(client.key) in C(config_dir).
    type: path
    aliases:
      - key_file
  config:
    description: Settings to hold. Other keys are left alone. Numbers and booleans need no quotes, and a null unsets a key.
    type: dict
  config_dir:
    description: The folder of the client's files. For LXD it defaults to C($LXD_CONF), else C(~/snap/lxd/common/config) where lxc is the snap, else C(~/.config/lxc). For Incus it defaults to C($INCUS_CONF), else C(~/.config/incus).
    type: path
  devices:
    description: All of the instance's own devices, each a mapping of settings under its name. Unset, they are left alone.
    type: dict
  engine:
    description: Whose local socket and whose C(config_dir) to use. C(auto) takes the engine that is there, and LXD when both are. It finds a named remote in the folder of either.
    type: str
    default: auto
    choices:
      - auto
      - lxd
      - incus
  ephemeral:
    description: 'Whether LXD deletes the instance when it stops. C(state: stopped) then creates it anew if the task has C(source), and else leaves it absent.'
    type: bool
  force_stop:
    description: Stop and restart by killing the instance, not by asking it to shut down.
    type: bool
    default: false
  ignore_volatile_options:
    description: Apply the C(volatile.*) keys in C(config) only when the instance is created.
    type: bool
    default: false
  name:
    description: The instance's name, as C(NAME) or C(REMOTE:NAME).
    type: str
    required: true
  profiles:
    description: All of the instance's profiles, in order. Unset, they are left alone.
    type: list
    elements: str
  project:
    description: The project to work in. Defaults to the remote's, or else C(default).
    type: str
  remote:
    description: The server, by its name in the files of lxc or incus. The same as C(REMOTE:) before a name.
    type: str
  server_cert:
    description: The server's certificate, as a path or as PEM text. Unset, the one that a remote has pinned for the address is used, or else the system's authorities.
    type: str
  snap_url:
    description: Where the snap's socket is. It is the local socket if it exists.
    type: str
    default: unix:/var/snap/lxd/common/lxd/unix.socket
  source:
    description: 'What to create the instance from, as in LXD''s API: C({type: image, alias: debian/12}), say. An image on a named remote is C(alias: REMOTE:ALIAS), or has the remote''s name in C(server) or C(remote). On LXD 6.10 and later, C(image_registry) names one of the server''s image registries.'
    type: dict
  state:
    description: The state to leave the instance in. C(restarted) starts one that is stopped.
    type: str
    default: started
    choices:
      - started
      - stopped
      - restarted
      - absent
      - frozen
  target:
    description: The cluster member to create the instance on.
    type: str
  timeout:
    description: Seconds to wait for a change of state, and again for addresses.
    type: int
    default: 30
  trust_password:
    description: Enrols the client's certificate first, if the server does not trust it yet. Never shown in results.
    type: str
  type:
    description: What to create.
    type: str
    default: container
    choices:
      - container
      - virtual-machine
  url:
    description: 'The server, by address: C(https://host:port), C(host), C(host:port) or C(unix:PATH). With neither this nor a remote, it is the local socket: C($LXD_SOCKET), the one in C($LXD_DIR), the snap''s or the package''s. For Incus it is C($INCUS_SOCKET), the one in C($INCUS_DIR), or the package''s.'
    type: str
    default: unix:/var/lib/lxd/unix.socket
  wait_for_container:
    description: Also wait for what others are doing to the instance when the task has nothing to change. The task's own operations are always waited for.
    type: bool
    default: false
  wait_for_ipv4_addresses:
    description: Wait until each of a started instance's network devices has an IPv4 address, and fail if that outlasts C(timeout).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run a container on a named remote
  gopack.core.lxd_container:
    name: hostb:web
    source:
      alias: ubuntu:24.04
    config:
      boot.autostart: true
      limits.cpu: 2
    wait_for_ipv4_addresses: true

- name: Delete a container on this host
  gopack.core.lxd_container:
    name: old
    state: absent
    force_stop: true
"""

RETURN = r"""
actions:
  description: What was done, of C(create), C(apply_instance_configs), C(start), C(stop), C(restart), C(freeze), C(unfreeze) and C(delete).
  type: list
  returned: always
addresses:
  description: Each interface's IPv4 addresses.
  type: dict
  returned: wait_for_ipv4_addresses is set and state is started or restarted
log_verbosity:
  description: Ansible's verbosity.
  type: int
  returned: always
logs:
  description: The requests made to LXD, without their bodies.
  type: list
  returned: Ansible runs with -vvvv
old_state:
  description: C(started), C(stopped), C(frozen), C(absent) or C(error), before the task.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_container, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
