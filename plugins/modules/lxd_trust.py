#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_trust
short_description: Issue trust tokens for an LXD or Incus server, and revoke its clients
description:
  - 'Sees to it that a named client is trusted, or can become so: it returns a token for C(gopack.core.lxd_remote), unless the client is trusted already. A token that is still unspent is returned again, with no change.'
  - 'Whoever holds the token can enrol, so give the task C(no_log: true).'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Takes C(module_defaults) from C(group/gopack.core.lxd).
options:
  certificate:
    description: The client's certificate, as a path or as PEM text. It is trusted, or revoked, directly and with no token.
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
  fingerprint:
    description: 'With C(state: absent), revoke only the certificate whose fingerprint begins with these 12 or more digits.'
    type: str
  force:
    description: Return a token although a client of that name is trusted, for a controller that has lost its key.
    type: bool
    default: false
  name:
    description: The client's name in the server's trust store, as C(NAME) or C(REMOTE:NAME).
    type: str
  projects:
    description: Confine the client to these projects. Implies C(restricted).
    type: list
    elements: str
  remote:
    description: The server, by its name in the files of lxc or incus. The same as C(REMOTE:) before a name.
    type: str
  restricted:
    description: Whether the client is confined to C(projects). With neither option, a new client has full access and a known one keeps what it has.
    type: bool
  server_cert:
    description: The server's certificate, as a path or as PEM text. Unset, the one that a remote has pinned for the address is used, or else the system's authorities.
    type: str
  snap_url:
    description: Where the snap's socket is. It is the local socket if it exists.
    type: str
    default: unix:/var/snap/lxd/common/lxd/unix.socket
  state:
    description: C(absent) revokes every client of that name, and its unspent tokens. That includes those made by C(lxc auth identity create).
    type: str
    default: present
    choices:
      - present
      - absent
  trust_password:
    description: Enrols the client's certificate first, if the server does not trust it yet. Never shown in results.
    type: str
  url:
    description: 'The server, by address: C(https://host:port), C(host), C(host:port) or C(unix:PATH). With neither this nor a remote, it is the local socket: C($LXD_SOCKET), the one in C($LXD_DIR), the snap''s or the package''s. For Incus it is C($INCUS_SOCKET), the one in C($INCUS_DIR), or the package''s.'
    type: str
    default: unix:/var/lib/lxd/unix.socket
"""

EXAMPLES = r"""
- name: Issue a token on the server
  gopack.core.lxd_trust:
    name: controller
  register: trust
  no_log: true

- name: Spend it on the controller
  gopack.core.lxd_remote:
    name: hostb
    token: "{{ trust.token }}"
  delegate_to: localhost

- name: Revoke a client
  gopack.core.lxd_trust:
    name: hostb:old-laptop
    state: absent
"""

RETURN = r"""
actions:
  description: What was done, of C(issue_token), C(revoke_token), C(trust), C(update) and C(revoke).
  type: list
  returned: always
fingerprints:
  description: The fingerprints of the matching clients that were trusted before the task.
  type: list
  returned: always
logs:
  description: The requests made to LXD, without their bodies.
  type: list
  returned: Ansible runs with -vvvv
server_fingerprint:
  description: The fingerprint of the server's certificate.
  type: str
  returned: always
token:
  description: The token. It is empty when none is needed. In check mode a new one is a stand-in, which C(gopack.core.lxd_remote) takes in check mode only.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_trust, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
