#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_secret
short_description: Manage a Podman secret
description:
  - Creates, replaces or removes a secret. The data go to Podman on its standard input, and the same bytes are no change.
  - Containers keep the data that they were created with. C(podman_container) sees that a secret was replaced.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_secret) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  data:
    description: The secret's data. Never shown in results.
    type: str
  debug:
    description: Also return C(podman_version). The data are never shown.
    type: bool
    default: false
  driver:
    description: The driver that stores the data. Podman's default is C(file).
    type: str
  driver_opts:
    description: The driver's options.
    type: dict
  env:
    description: The name of an environment variable that holds the data.
    type: str
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  force:
    description: Replace a secret whose data cannot be read back to compare, as with drivers other than C(file) before Podman 4.7.
    type: bool
    default: false
  labels:
    description: The secret's labels.
    type: dict
  name:
    description: The secret's name.
    type: str
    required: true
  path:
    description: A file on the host that holds the data.
    type: path
  skip_existing:
    description: Leave a secret that exists as it is.
    type: bool
    default: false
  state:
    description: Whether the secret exists.
    type: str
    default: present
    choices:
      - absent
      - present
"""

EXAMPLES = r"""
- name: Store the database's password
  gopack.core.podman_secret:
    name: db-password
    data: "{{ db_password }}"
"""

RETURN = r"""
actions:
  description: What was done, such as C(created NAME), C(recreated NAME) or C(deleted NAME).
  type: list
  returned: always
podman_actions:
  description: The C(podman) commands that changed something, or would in check mode.
  type: list
  returned: always
podman_version:
  description: Podman's version.
  type: str
  returned: with `debug`
stderr:
  description: What the last of those commands printed as errors.
  type: str
  returned: always
stdout:
  description: What the last of those commands printed.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_secret, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
