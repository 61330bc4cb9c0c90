#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_login_info
short_description: Tell who is logged in to a registry for Podman
description:
  - Returns what C(podman login --get-login) says. It does not ask the registry, and changes nothing.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_login_info) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  authfile:
    description: The file that holds the logins.
    type: path
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  registry:
    description: The registry.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Look for a login
  gopack.core.podman_login_info:
    registry: registry.example.com
  register: found
"""

RETURN = r"""
login:
  description: The C(registry), whether anybody is C(logged_in), and the C(username).
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_login_info, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
