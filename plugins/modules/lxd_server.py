#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_server
short_description: Initialise and configure an LXD or Incus server
description:
  - Holds the server's own settings, and applies a preseed as C(lxd init --preseed) and C(incus admin init --preseed) do. What a preseed names is created or updated, and nothing is removed.
  - If one part fails, the parts before it are taken back. If the run is killed, the next one goes on from there.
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
  config:
    description: Settings to hold. Other keys are left alone. Numbers and booleans need no quotes, and a null unsets a key. These are laid over the preseed's C(config).
    type: dict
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
  preseed:
    description: A preseed, as a mapping or as YAML text. It may hold C(config), C(storage_pools), C(networks), C(projects), C(storage_volumes), C(profiles), C(certificates), C(cluster) and C(cluster_groups). C(cluster) applies only to a server that is in no cluster yet.
    type: raw
  project:
    description: The project of the preseed's networks, volumes and profiles that name none. Defaults to the remote's, or else C(default).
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
  target:
    description: The cluster member whose own settings C(config) holds.
    type: str
  trust_password:
    description: Enrols the client's certificate first, if the server does not trust it yet. Never shown in results.
    type: str
  update_secrets:
    description: Set the keys whose values the server hides, such as C(core.trust_password), on every run. Without this, they are set only while they are unset.
    type: bool
    default: false
  url:
    description: 'The server, by address: C(https://host:port), C(host), C(host:port) or C(unix:PATH). With neither this nor a remote, it is the local socket: C($LXD_SOCKET), the one in C($LXD_DIR), the snap''s or the package''s. For Incus it is C($INCUS_SOCKET), the one in C($INCUS_DIR), or the package''s.'
    type: str
    default: unix:/var/lib/lxd/unix.socket
"""

EXAMPLES = r"""
- name: Initialise a server
  gopack.core.lxd_server:
    preseed:
      storage_pools:
        - {name: default, driver: dir}
      networks:
        - name: bridge0
          config: {ipv4.address: auto, ipv6.address: none}
      profiles:
        - name: default
          devices:
            root: {type: disk, path: /, pool: default}
            eth0: {type: nic, name: eth0, network: bridge0}

- name: Listen on the network
  gopack.core.lxd_server:
    config:
      core.https_address: ":8443"
"""

RETURN = r"""
actions:
  description: What was done, as in C(update server) and C(create network bridge0).
  type: list
  returned: always
logs:
  description: The requests made to LXD, without their bodies.
  type: list
  returned: Ansible runs with -vvvv
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_server, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
