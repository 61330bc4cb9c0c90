#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_info
short_description: Describe an LXD or Incus server and what is on it
description:
  - Returns the server's own descriptions, with all their fields. Settings whose keys end in C(password), C(secret), C(token) or C(key) are masked.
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
  gather:
    description: What to return.
    type: list
    elements: str
    default:
      - server
      - instances
      - networks
      - storage_pools
      - storage_volumes
      - images
      - profiles
      - projects
    choices:
      - server
      - instances
      - networks
      - storage_pools
      - storage_volumes
      - images
      - profiles
      - projects
  name:
    description: Return only what has this name, or for an image this alias. It is C(NAME) or C(REMOTE:NAME).
    type: str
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
  target:
    description: The cluster member to describe. Instances and volumes on other members are left out.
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
- name: Look at one instance
  gopack.core.lxd_info:
    name: hostb:web
    gather: instances
  register: found

- name: Show its first address
  ansible.builtin.debug:
    var: found.instances[0].addresses.eth0[0]
"""

RETURN = r"""
engine:
  description: C(lxd) or C(incus).
  type: str
  returned: always
images:
  description: The images.
  type: list
  returned: gather has it
instances:
  description: The instances with their C(state) and C(snapshots). C(addresses) holds each interface's global addresses, those of IPv4 first.
  type: list
  returned: gather has it
logs:
  description: The requests made to LXD, without their bodies.
  type: list
  returned: Ansible runs with -vvvv
networks:
  description: The networks. Those that are not C(managed) are the host's own interfaces.
  type: list
  returned: gather has it
profiles:
  description: The profiles.
  type: list
  returned: gather has it
projects:
  description: The projects.
  type: list
  returned: gather has it
server:
  description: The server's C(config), C(environment) and C(api_extensions).
  type: dict
  returned: gather has it
storage_pools:
  description: The storage pools.
  type: list
  returned: gather has it
storage_volumes:
  description: The custom volumes of all pools, each with its C(pool).
  type: list
  returned: gather has it
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_info, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
