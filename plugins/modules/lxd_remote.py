#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: lxd_remote
short_description: Name an LXD or Incus server, pin its certificate and enrol with it
description:
  - Keeps a remote in the files of lxc or incus, so that this program, the modules and the connection all know the server by one name. The client's certificate and key are made if they are missing. Comments and unknown keys in C(config.yml) are kept.
  - A server is trusted on the strength of C(token), C(fingerprint), C(accept_certificate) or a certificate authority. After that its certificate must stay the same, until a new C(fingerprint) or C(token) says otherwise.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Takes C(module_defaults) from C(group/gopack.core.lxd).
options:
  accept_certificate:
    description: Pin whatever certificate the server presents, if none is pinned for this remote and address yet.
    type: bool
    default: false
  config_dir:
    description: The folder of the client's files. For LXD it defaults to C($LXD_CONF), else C(~/snap/lxd/common/config) where lxc is the snap, else C(~/.config/lxc). For Incus it defaults to C($INCUS_CONF), else C(~/.config/incus).
    type: path
  default:
    description: Whether this is the client's default remote. C(false) hands that place back to C(local). Unset, it is left alone.
    type: bool
  engine:
    description: Whose local socket and whose C(config_dir) to use. C(auto) takes the engine that is there, and LXD when both are. It finds a named remote in the folder of either.
    type: str
    default: auto
    choices:
      - auto
      - lxd
      - incus
  fingerprint:
    description: The SHA-256 fingerprint that the server's certificate must have, in full. Colons and case do not matter.
    type: str
  name:
    description: The remote's name, as in C(NAME:instance).
    type: str
    required: true
  password:
    description: The server's trust password. Used only while the server does not trust this client. Never shown in results.
    type: str
  project:
    description: The project that the remote works in. It must exist. A new remote defaults to C(default), or to the only project that the client may see.
    type: str
  protocol:
    description: What the server speaks. C(lxd) and C(incus) mean the same, and are the default for a new remote. A C(simplestreams) remote is always public.
    type: str
    choices:
      - lxd
      - incus
      - simplestreams
  public:
    description: The remote only serves public images, so the client is not enrolled. A new remote defaults to C(false).
    type: bool
  state:
    description: 'C(absent) forgets the remote and its pinned certificate. The server goes on trusting the client: see C(gopack.core.lxd_trust).'
    type: str
    default: present
    choices:
      - present
      - absent
  token:
    description: A token from C(gopack.core.lxd_trust) or C(config trust add) of lxc or incus. It carries the server's addresses and fingerprint, and is spent only if the server does not trust this client. Never shown in results.
    type: str
  url:
    description: 'The server''s address: C(host), C(host:port), an IPv6 address, C(https://host:port) or C(unix:PATH). The port defaults to 8443. Needed for a new remote, unless C(token) is given.'
    type: str
"""

EXAMPLES = r"""
- name: Add a server with a token
  gopack.core.lxd_remote:
    name: hostb
    token: "{{ lxd_token }}"

- name: Add a server with its trust password and known fingerprint
  gopack.core.lxd_remote:
    name: hostb
    url: hostb.example.com
    password: "{{ lxd_password }}"
    fingerprint: "{{ lxd_fingerprint }}"

- name: Add an image server
  gopack.core.lxd_remote:
    name: mirror
    url: https://images.example.com/lxd
    protocol: simplestreams
"""

RETURN = r"""
actions:
  description: What was done, of C(enrol), C(pin), C(unpin), C(add), C(update), C(remove) and C(set_default).
  type: list
  returned: always
client_fingerprint:
  description: The fingerprint of the client's certificate.
  type: str
  returned: the remote uses a client certificate that exists
config_dir:
  description: The folder that holds the client's files.
  type: str
  returned: always
fingerprint:
  description: The fingerprint of the server's certificate.
  type: str
  returned: a certificate is pinned
url:
  description: The address as it is stored.
  type: str
  returned: state is present
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.lxd_remote, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
