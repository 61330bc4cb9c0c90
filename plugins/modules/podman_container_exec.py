#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_container_exec
short_description: Run a command in a Podman container
description:
  - Runs one command in a running container, with no shell. The task always reports a change, and fails unless C(rc) is 0.
  - In check mode the command is not run.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_container_exec) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  argv:
    description: The command, as a list of words.
    type: list
    elements: str
  command:
    description: The command, split into words as a shell would. It wins over C(argv).
    type: str
  detach:
    description: Do not wait for the command.
    type: bool
    default: false
  env:
    description: Environment variables for the command.
    type: dict
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  name:
    description: The container.
    type: str
    required: true
  privileged:
    description: Give the command all capabilities.
    type: bool
    default: false
  tty:
    description: Give the command a terminal.
    type: bool
    default: false
  user:
    description: The user to run as, or C(USER:GROUP).
    type: str
  workdir:
    description: The folder to run in.
    type: str
"""

EXAMPLES = r"""
- name: Reload the web server
  gopack.core.podman_container_exec:
    name: web
    argv: [nginx, -s, reload]
"""

RETURN = r"""
exec_id:
  description: The ID of the exec session.
  type: str
  returned: with `detach`
podman_command:
  description: The arguments of C(podman container exec).
  type: list
  returned: always
rc:
  description: The command's exit status, or Podman's if the command could not be started.
  type: int
  returned: always
stderr:
  description: What the command printed as errors.
  type: str
  returned: always
stdout:
  description: What the command printed.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_container_exec, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
