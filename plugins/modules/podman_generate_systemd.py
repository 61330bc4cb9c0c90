#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_generate_systemd
short_description: Make systemd units for a Podman container or pod
description:
  - Runs C(podman generate systemd), returns the units and may write them. Files that differ only in comments are left alone.
  - 'Podman has deprecated the command in favour of Quadlet: see C(state: quadlet) in C(podman_container).'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_generate_systemd) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  after:
    description: Units for C(After=).
    type: list
    elements: str
  container_prefix:
    description: What the names of containers' units begin with. Podman's default is C(container).
    type: str
  dest:
    description: The folder to write the units to. It is made if need be.
    type: path
  env:
    description: Environment variables for the units.
    type: dict
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  force:
    description: Write the files even if they have not changed.
    type: bool
    default: false
  name:
    description: The container or pod, which must exist.
    type: str
    required: true
  new:
    description: Make units that create the container or pod on start and remove it on stop.
    type: bool
    default: false
  no_header:
    description: Leave out the comment with Podman's version and the time.
    type: bool
    default: false
  pod_prefix:
    description: What the names of pods' units begin with. Podman's default is C(pod).
    type: str
  requires:
    description: Units for C(Requires=).
    type: list
    elements: str
  restart_policy:
    description: When systemd restarts the service.
    type: str
    choices:
      - no-restart
      - on-success
      - on-failure
      - on-abnormal
      - on-watchdog
      - on-abort
      - always
  restart_sec:
    description: The seconds to wait before a restart.
    type: int
  separator:
    description: What stands between the prefix and the name. Podman's default is a dash.
    type: str
  start_timeout:
    description: The seconds that a start may take.
    type: int
  stop_timeout:
    description: The seconds that a stop may take.
    type: int
  use_names:
    description: Name units after the container or pod, not its ID.
    type: bool
    default: true
  wants:
    description: Units for C(Wants=).
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Write a unit for the container
  gopack.core.podman_generate_systemd:
    name: web
    dest: /etc/systemd/system
    restart_policy: always
"""

RETURN = r"""
podman_command:
  description: The command that made them.
  type: str
  returned: always
systemd_units:
  description: Each unit's text, by its name without C(.service).
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_generate_systemd, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
