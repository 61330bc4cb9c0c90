#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_container_copy
short_description: Copy files between the host and a Podman container
description:
  - Runs C(podman cp), and always reports a change. Check mode skips the task.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_container_copy) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  archive:
    description: Give what is copied into the container to the container's user.
    type: bool
    default: true
  container:
    description: The container's name or ID.
    type: str
    required: true
  dest:
    description: Where it goes.
    type: str
    required: true
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  from_container:
    description: Copy from the container to the host.
    type: bool
    default: false
  overwrite:
    description: Let a file replace a folder, or a folder a file.
    type: bool
    default: false
  src:
    description: The file or folder to copy. With C(/.) at its end, a folder's content is copied.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Fetch the report
  gopack.core.podman_container_copy:
    container: web
    src: /tmp/report.txt
    dest: /srv/
    from_container: true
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
        "This file only documents gopack.core.podman_container_copy, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
