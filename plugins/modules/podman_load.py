#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_load
short_description: Load Podman images from an archive
description:
  - Runs C(podman load). It is no change if the host has the archive's images under their names already.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_load) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  input:
    description: The archive or folder on the host, or a URL.
    type: str
    required: true
    aliases:
      - path
"""

EXAMPLES = r"""
- name: Load the web server's image
  gopack.core.podman_load:
    input: /srv/web.tar
"""

RETURN = r"""
image:
  description: What C(podman image inspect) says of the first image.
  type: dict
  returned: always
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
        "This file only documents gopack.core.podman_load, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
