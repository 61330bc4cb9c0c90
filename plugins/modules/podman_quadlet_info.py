#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_quadlet_info
short_description: List the installed Quadlet files, or show one
description:
  - Returns what C(podman quadlet list) or C(podman quadlet print) says, and changes nothing. If Podman has no such command, the task reads the generator's folders itself.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_quadlet_info) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  cmd_args:
    description: Global arguments for any C(podman) command that the task runs.
    type: list
    elements: str
  debug:
    description: Also return C(stdout) and C(stderr).
    type: bool
    default: false
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  kinds:
    description: List only the files of these kinds.
    type: list
    elements: str
    choices:
      - container
      - pod
      - network
      - volume
      - kube
      - image
      - build
  name:
    description: The Quadlet file to show, with its extension. Unset, all are listed.
    type: str
  quadlet_dir:
    description: List only the files in or below this folder.
    type: path
"""

EXAMPLES = r"""
- name: List the containers that Quadlet runs
  gopack.core.podman_quadlet_info:
    kinds: [container]
  register: found
"""

RETURN = r"""
content:
  description: The file's text, with its logins and build arguments masked.
  type: str
  returned: with `name`
quadlets:
  description: The C(Name), C(UnitName), C(Path), C(Status) and C(App) of each file.
  type: list
  returned: without `name`
stderr:
  description: What Podman printed as errors.
  type: str
  returned: with `debug`
stdout:
  description: The whole list as JSON, or the file's text.
  type: str
  returned: with `debug`
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_quadlet_info, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
