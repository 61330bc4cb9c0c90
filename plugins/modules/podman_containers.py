#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_containers
short_description: Manage many Podman containers in one task
description:
  - Does what C(podman_container) does for each item. All items are checked before any is touched, and one C(podman inspect) serves them all. The first failure ends the task.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_containers) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  containers:
    description: The containers, each with the options of C(podman_container). They are handled in this order.
    type: list
    elements: dict
    required: true
  debug:
    description: Also return C(podman_version).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run a database and its application
  gopack.core.podman_containers:
    containers:
      - name: db
        image: localhost/db
      - name: app
        image: localhost/app
        publish: ["8080:80"]
"""

RETURN = r"""
actions:
  description: What was done, such as C(started NAME), C(recreated NAME) or C(deleted NAME).
  type: list
  returned: always
containers:
  description: What C(podman container inspect) says of each container that exists.
  type: list
  returned: always
podman_actions:
  description: The C(podman) commands that ran to change something, or would in check mode.
  type: list
  returned: always
podman_version:
  description: Podman's version.
  type: str
  returned: with `debug`
stderr:
  description: What the main command printed as errors.
  type: str
  returned: always
stdout:
  description: What the main command printed.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_containers, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
