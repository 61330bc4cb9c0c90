#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_pod_info
short_description: Describe Podman pods
description:
  - Returns what C(podman pod inspect) says, and changes nothing. A name that does not exist is left out of the result.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_pod_info) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  name:
    description: The pod to describe. Unset, all are described.
    type: str
"""

EXAMPLES = r"""
- name: Describe every pod
  gopack.core.podman_pod_info:
  register: found
"""

RETURN = r"""
pods:
  description: One mapping for each pod.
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
        "This file only documents gopack.core.podman_pod_info, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
