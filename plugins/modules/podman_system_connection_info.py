#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_system_connection_info
short_description: List Podman's connections to other Podman services
description:
  - Returns what C(podman system connection list) says, and changes nothing. A name that does not exist gives an empty list.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_system_connection_info) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  name:
    description: The connection to describe. Unset, all are described.
    type: str
"""

EXAMPLES = r"""
- name: List the connections
  gopack.core.podman_system_connection_info:
  register: found
"""

RETURN = r"""
connections:
  description: One mapping for each connection.
  type: list
  returned: always
stderr:
  description: What Podman printed as errors.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_system_connection_info, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
