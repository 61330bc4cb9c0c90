#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_logout
short_description: Log Podman out of a registry
description:
  - Removes a stored login. With none stored, nothing changes.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_logout) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  all:
    description: Remove the logins for all registries.
    type: bool
  authfile:
    description: The file that holds logins. Podman's default is in the runtime folder, and does not outlast a reboot.
    type: path
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  ignore_docker_credentials:
    description: Do not fail if the login is Docker's, which Podman uses but cannot remove.
    type: bool
  registry:
    description: The registry. Unset, it is the first that C(registries.conf) searches.
    type: str
"""

EXAMPLES = r"""
- name: Log out
  gopack.core.podman_logout:
    registry: registry.example.com
"""

RETURN = r"""
stderr:
  description: What Podman printed as errors.
  type: str
  returned: always
stdout:
  description: What Podman printed.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_logout, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
