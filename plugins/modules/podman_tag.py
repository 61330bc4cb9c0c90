#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_tag
short_description: Give a Podman image more names
description:
  - Makes each of C(target_names) stand for the image. A name without a registry gets C(localhost/).
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_tag) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  image:
    description: The image's name or ID.
    type: str
    required: true
  target_names:
    description: The new names.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Mark the release as stable
  gopack.core.podman_tag:
    image: localhost/web:1.4
    target_names: ["localhost/web:stable"]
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
        "This file only documents gopack.core.podman_tag, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
