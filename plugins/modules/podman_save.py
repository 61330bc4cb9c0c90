#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_save
short_description: Save Podman images in an archive
description:
  - Runs C(podman save). The new archive replaces the old one in one step, so a failure leaves the old one. Under this module's own name, an archive that comes out the same is no change.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_save) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  compress:
    description: Compress the layers, in a folder format.
    type: bool
  dest:
    description: The file or folder to write.
    type: str
    required: true
    aliases:
      - path
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  force:
    description: Replace C(dest) if it exists. If false, an existing one is left alone.
    type: bool
    default: true
  format:
    description: The format. Unset, it is C(docker-archive).
    type: str
    choices:
      - docker-archive
      - oci-archive
      - oci-dir
      - docker-dir
  image:
    description: The images. Without C(multi_image_archive), those after the first are more names for it.
    type: list
    elements: str
    required: true
  multi_image_archive:
    description: Put several images in one C(docker-archive).
    type: bool
"""

EXAMPLES = r"""
- name: Save the web server's image
  gopack.core.podman_save:
    image: localhost/web:1.4
    dest: /srv/web.tar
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
        "This file only documents gopack.core.podman_save, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
