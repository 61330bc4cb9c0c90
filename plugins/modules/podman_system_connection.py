#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_system_connection
short_description: Manage Podman's connections to other Podman services
description:
  - Adds, changes, renames or removes an entry of C(podman system connection list). A change that Podman refuses leaves the old entry.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_system_connection) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  default:
    description: Make it the connection that C(podman --remote) uses. Podman always has one such, so false changes nothing.
    type: bool
  destination:
    description: 'The service: C([USER@]HOST), or a URL that begins with C(ssh://), C(unix://) or C(tcp://).'
    type: str
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  identity:
    description: The SSH key.
    type: str
  name:
    description: The connection's name.
    type: str
    required: true
  new_name:
    description: Rename the connection to this.
    type: str
  port:
    description: The SSH port, if C(destination) has none.
    type: int
  socket_path:
    description: The service's socket on that host. Without it, Podman logs in there to ask.
    type: str
  state:
    description: Whether it exists.
    type: str
    default: present
    choices:
      - present
      - absent
"""

EXAMPLES = r"""
- name: Know the build host
  gopack.core.podman_system_connection:
    name: builder
    destination: ssh://core@builder.example.com/run/user/1000/podman/podman.sock
"""

RETURN = r"""
actions:
  description: What was done, such as C(Connection 'builder' added).
  type: list
  returned: always
connection:
  description: The entry, with its C(Name), C(URI) and C(Default), or an empty mapping.
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_system_connection, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
