#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_volume
short_description: Manage a Podman volume
description:
  - Creates, mounts or removes a volume, or writes its Quadlet file.
  - 'Podman cannot edit a volume, so one that differs from the task is replaced. If it holds data or a container uses it, the task fails instead, unless it says C(recreate: true).'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_volume) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  debug:
    description: Also return C(podman_version). A Quadlet file gets C(--log-level debug).
    type: bool
    default: false
  driver:
    description: The driver. Podman's default is C(local).
    type: str
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  label:
    description: The volume's labels.
    type: dict
  name:
    description: The volume's name.
    type: str
    required: true
  options:
    description: The driver's options, such as C(type=tmpfs) or C(o=uid=1000).
    type: list
    elements: str
  quadlet_dir:
    description: 'The folder for the Quadlet file. Unset, it is C(/etc/containers/systemd) for root and C(~/.config/containers/systemd) for others. With this or C(quadlet_filename), C(state: absent) removes the file and its service too.'
    type: path
  quadlet_file_mode:
    description: The Quadlet file's mode, octal or symbolic. Unset, a new file gets C(0640) and an existing one keeps its own.
    type: raw
  quadlet_filename:
    description: The Quadlet file's name, with or without its extension. Unset, it comes from C(name).
    type: str
  quadlet_options:
    description: Lines to add to the Quadlet file, as they are. They may open sections such as C([Install]). Quadlet's own keys go in the main section.
    type: list
    elements: str
  quadlet_state:
    description: 'With C(state: quadlet), also reload systemd and start or stop the service. A running service is restarted on a change, and the old file is put back if it then fails. Unset, only the file is written.'
    type: str
    choices:
      - started
      - stopped
  recreate:
    description: Replace the volume on every run. That removes its data and the containers that use it.
    type: bool
    default: false
  state:
    description: C(absent) removes the volume, its data and the containers that use it. C(mounted) creates it if need be, and mounts it on the host. C(quadlet) writes a C(.volume) file instead.
    type: str
    default: present
    choices:
      - present
      - absent
      - mounted
      - unmounted
      - quadlet
"""

EXAMPLES = r"""
- name: Create a volume
  gopack.core.podman_volume:
    name: pgdata
    label:
      backup: daily
"""

RETURN = r"""
actions:
  description: What was done, such as C(created NAME), C(recreated NAME) or C(deleted NAME).
  type: list
  returned: always
mount_point:
  description: Where the volume's files are on the host.
  type: str
  returned: 'with `state: mounted`'
podman_actions:
  description: The C(podman) commands that changed something, or would in check mode.
  type: list
  returned: always
podman_version:
  description: Podman's version.
  type: str
  returned: with `debug`
quadlet_path:
  description: The Quadlet file.
  type: str
  returned: 'with `state: quadlet`'
quadlet_service:
  description: The service that systemd makes from it.
  type: str
  returned: 'with `state: quadlet`'
stderr:
  description: What the last of those commands printed as errors.
  type: str
  returned: always
stdout:
  description: What the last of those commands printed.
  type: str
  returned: always
volume:
  description: What C(podman volume inspect) says. Empty if there is no volume.
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_volume, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
