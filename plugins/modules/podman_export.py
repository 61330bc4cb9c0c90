#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_export
short_description: Export the files of a Podman container or volume
description:
  - Writes a tar archive. It replaces the old one in one step, so a failure leaves the old one. Under this module's own name, an archive that comes out the same is no change. Check mode cannot know that.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_export) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  container:
    description: The container to export.
    type: str
  dest:
    description: The file to write.
    type: str
    required: true
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  force:
    description: Replace C(dest) if it exists. If false, an existing one is left alone.
    type: bool
    default: true
  volume:
    description: The volume to export.
    type: str
"""

EXAMPLES = r"""
- name: Back the data up
  gopack.core.podman_export:
    volume: shop-data
    dest: /srv/shop-data.tar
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
        "This file only documents gopack.core.podman_export, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
