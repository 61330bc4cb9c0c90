#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_secret_info
short_description: Describe Podman secrets
description:
  - Returns what C(podman secret inspect) says, and changes nothing. A name that does not exist fails the task.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_secret_info) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  name:
    description: The secret to describe. Unset, all are described.
    type: str
  showsecret:
    description: Also return each secret's data, as C(SecretData). Set C(no_log) on the task.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Describe every secret
  gopack.core.podman_secret_info:
  register: found
"""

RETURN = r"""
secrets:
  description: One mapping for each secret.
  type: list
  returned: always
stderr:
  description: What Podman said of names that do not exist.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_secret_info, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
