#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_prune
short_description: Remove what Podman does not use
description:
  - Prunes stopped containers, and unused images, networks and volumes. Check mode lists what would go. What a rollback under way may need is left, with a warning.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_prune) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  container:
    description: Remove the containers that do not run and are in no pod.
    type: bool
    default: false
  container_filters:
    description: 'Which of them: C(until), C(label) and C(label!). A label may be a mapping.'
    type: dict
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  image:
    description: Remove the images that have no name and no container.
    type: bool
    default: false
  image_filters:
    description: 'Which of them: C(until), C(label) and C(label!). A label may be a mapping. With C(dangling_only: false), those with a name go too. With C(external: true), so do those that only a build''s container uses.'
    type: dict
  network:
    description: Remove the networks that no container is on.
    type: bool
    default: false
  network_filters:
    description: 'Which of them: C(until), C(label) and C(label!). A label may be a mapping.'
    type: dict
  system:
    description: Prune the stopped pods, and the containers, networks and images.
    type: bool
    default: false
  system_all:
    description: With C(system), remove the unused images that have a name too.
    type: bool
    default: false
  system_volumes:
    description: With C(system), prune the volumes too.
    type: bool
    default: false
  volume:
    description: Remove the volumes that no container has, with their data.
    type: bool
    default: false
  volume_filters:
    description: 'Which of them: C(until), C(label) and C(label!). A label may be a mapping.'
    type: dict
"""

EXAMPLES = r"""
- name: Remove the images that no container uses
  gopack.core.podman_prune:
    image: true
    image_filters: {dangling_only: false}
"""

RETURN = r"""
container:
  description: C(changed), that list as C(container), and C(errors).
  type: dict
  returned: with `container`
containers:
  description: The IDs of the removed containers.
  type: list
  returned: with `container`
image:
  description: C(changed), that list as C(image), and C(errors).
  type: dict
  returned: with `image`
images:
  description: The IDs of the removed images.
  type: list
  returned: with `image`
network:
  description: C(changed), that list as C(network), and C(errors).
  type: dict
  returned: with `network`
networks:
  description: The names of the removed networks.
  type: list
  returned: with `network`
system:
  description: C(changed), Podman's lines of output as C(system), and C(errors).
  type: dict
  returned: with `system`
volume:
  description: C(changed), that list as C(volume), and C(errors).
  type: dict
  returned: with `volume`
volumes:
  description: The names of the removed volumes.
  type: list
  returned: with `volume`
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_prune, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
