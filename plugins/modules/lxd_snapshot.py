#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_snapshot
short_description: Take, restore and delete snapshots of LXD and Incus instances
description:
  - Takes a snapshot of an instance, unless it has one of that name. A snapshot that exists is never taken anew.
  - 'C(state: restored) puts the instance''s files and settings back as they were in the snapshot, and is always a change. An instance that runs is stopped for that, and started again. Custom volumes are no part of a snapshot.'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Takes C(module_defaults) from C(group/gopack.core.lxd).
options:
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
  config_dir:
    description: The folder of the client's files. For LXD it defaults to C($LXD_CONF), else C(~/snap/lxd/common/config) where lxc is the snap, else C(~/.config/lxc). For Incus it defaults to C($INCUS_CONF), else C(~/.config/incus).
    type: path
  engine:
    description: Whose local socket and whose C(config_dir) to use. C(auto) takes the engine that is there, and LXD when both are. It finds a named remote in the folder of either.
    type: str
    default: auto
    choices:
      - auto
      - lxd
      - incus
  expires_at:
    description: 'When the server deletes the snapshot: a time such as C(2040-01-31T12:00:00Z), a date, or C(never). A time with no zone is in UTC. Unset, a new snapshot follows the instance''s C(snapshots.expiry).'
    type: str
  instance:
    description: The instance's name, as C(NAME) or C(REMOTE:NAME).
    type: str
    required: true
  name:
    description: The snapshot's name.
    type: str
    required: true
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
  state:
    description: What to do with the snapshot.
    type: str
    default: present
    choices:
      - present
      - absent
      - restored
  target:
    description: The cluster member that the instance must be on. The task fails if it is on another.
    type: str
  trust_password:
    description: Enrols the client's certificate first, if the server does not trust it yet. Never shown in results.
    type: str
  url:
    description: 'The server, by address: C(https://host:port), C(host), C(host:port) or C(unix:PATH). With neither this nor a remote, it is the local socket: C($LXD_SOCKET), the one in C($LXD_DIR), the snap''s or the package''s. For Incus it is C($INCUS_SOCKET), the one in C($INCUS_DIR), or the package''s.'
    type: str
    default: unix:/var/lib/lxd/unix.socket
"""

EXAMPLES = r"""
- name: Take a snapshot before an upgrade
  gopack.core.lxd_snapshot:
    instance: hostb:web
    name: before-upgrade

- name: Go back to it
  gopack.core.lxd_snapshot:
    instance: hostb:web
    name: before-upgrade
    state: restored
"""

RETURN = r"""
actions:
  description: What was done, of C(create), C(update), C(restore) and C(delete).
  type: list
  returned: always
logs:
  description: The requests made to LXD, without their bodies.
  type: list
  returned: Ansible runs with -vvvv
old_state:
  description: C(present) or C(absent), before the task.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_snapshot, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
