#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_login
short_description: Log Podman in to a registry
description:
  - Has the registry check a login, and stores it. The same login again is no change. The password goes to Podman on its standard input.
  - Check mode compares with the stored login and does not ask the registry.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_login) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  authfile:
    description: The file that holds logins. Podman's default is in the runtime folder, and does not outlast a reboot.
    type: path
  certdir:
    description: A folder with certificates for the registry.
    type: path
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  password:
    description: The password or token. Never shown in results.
    type: str
  registry:
    description: The registry. Unset, it is the first that C(registries.conf) searches.
    type: str
  secret:
    description: The Podman secret that holds the password.
    type: str
  tlsverify:
    description: Demand HTTPS and a valid certificate. Unset, C(registries.conf) decides.
    type: bool
  username:
    description: The user. Unset, the stored login is checked.
    type: str
"""

EXAMPLES = r"""
- name: Log in
  gopack.core.podman_login:
    registry: registry.example.com
    username: deploy
    password: "{{ registry_token }}"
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
        "This file only documents gopack.core.podman_login, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
