#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_runlabel
short_description: Run the command that a label of an image holds
description:
  - Runs C(podman container runlabel), and always reports a change. The command runs on the host. Check mode skips the task.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_runlabel) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  image:
    description: The image.
    type: str
    required: true
  label:
    description: The label, such as C(install).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Let the image install itself
  gopack.core.podman_runlabel:
    image: registry.example.com/agent:2
    label: install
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
        "This file only documents gopack.core.podman_runlabel, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
