#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_search
short_description: Search registries for images
description:
  - Returns what C(podman search) says, and changes nothing.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_search) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  limit:
    description: The most results from each registry.
    type: int
    default: 25
  list_tags:
    description: List the tags of the image that C(term) names. An image that does not exist gives no result.
    type: bool
    default: false
  term:
    description: What to look for. It may begin with a registry.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: List the releases
  gopack.core.podman_search:
    term: registry.example.com/web
    list_tags: true
  register: found
"""

RETURN = r"""
images:
  description: One mapping for each image.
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
        "This file only documents gopack.core.podman_search, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
