#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_import
short_description: Make a Podman image from a tar archive of files, or fill a volume from one
description:
  - Runs C(podman import) or C(podman volume import), and always reports a change. A plain, gzip or bzip2 archive is read to its end first, so a damaged one changes nothing.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_import) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  change:
    description: 'Instructions for the image, such as C({CMD: /bin/sh}).'
    type: list
    elements: dict
  commit_message:
    description: The image's comment.
    type: str
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  src:
    description: The archive on the host or, for an image, a URL.
    type: str
    required: true
  volume:
    description: The volume to add the files to. It must exist. Unset, an image is made.
    type: str
"""

EXAMPLES = r"""
- name: Restore the data
  gopack.core.podman_import:
    src: /srv/shop-data.tar
    volume: shop-data
"""

RETURN = r"""
image:
  description: What C(podman image inspect) says of the new image, or empty text.
  type: dict
  returned: always
podman_command:
  description: The command.
  type: str
  returned: always
stderr:
  description: What Podman printed as errors.
  type: str
  returned: always
stdout:
  description: What Podman printed.
  type: str
  returned: always
volume:
  description: What C(podman volume inspect) says of the volume, or empty text.
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_import, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
