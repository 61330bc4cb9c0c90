#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_quadlet
short_description: Install a set of Quadlet files, and roll its services out and back as one
description:
  - Installs or removes Quadlet files together with the files that they read. It does not need the C(podman quadlet) command, and keeps the same lists of installed files as that does.
  - 'With C(quadlet_state: started) it checks the whole set with the host''s generator, reloads systemd once, and restarts the services that a change reaches, in the order of their dependencies. If one does not start or become healthy, every file and service is put back.'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_quadlet) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  all:
    description: 'With C(state: absent), remove every Quadlet in C(quadlet_dir).'
    type: bool
    default: false
  cmd_args:
    description: Global arguments for any C(podman) command that the task runs.
    type: list
    elements: str
  content:
    description: 'In place of C(src): the text of each file, by the file''s name.'
    type: dict
  debug:
    description: Also return C(stdout), C(stderr) and the C(_debug) keys.
    type: bool
    default: false
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  files:
    description: More files on the host, or URLs, to install with the set.
    type: list
    elements: str
  force:
    description: Stop a running service whose file is removed. If false, the task fails instead.
    type: bool
    default: true
  healthy_wait_timeout:
    description: How many seconds each container's health check may take to pass. With C(0) there is no limit.
    type: float
    default: 300
  name:
    description: 'With C(content), the name of the set. With C(state: absent), the sets or the Quadlet files to remove; the extension is optional. Removing one file of a set removes the whole set.'
    type: list
    elements: str
  quadlet_dir:
    description: The folder to install in. Unset, it is C(/etc/containers/systemd) for root and C(~/.config/containers/systemd) for others.
    type: path
  quadlet_state:
    description: Also check the set, and start or stop its services. Unset, no service is started. C(healthy) is C(started), and also fails if a service that the change did not reach is unhealthy.
    type: str
    choices:
      - started
      - healthy
      - stopped
  reload_systemd:
    description: Reload systemd if a Quadlet file changes.
    type: bool
    default: true
  settle_time:
    description: How many seconds each container must stay up after its start.
    type: float
    default: 1
  src:
    description: A Quadlet file, a C(.quadlets) file or a folder on the host, or a URL. A folder gives its name to the set.
    type: str
  state:
    description: Whether the files are installed. A removal stops their services, and leaves networks, volumes and images.
    type: str
    default: present
    choices:
      - present
      - absent
"""

EXAMPLES = r"""
- name: Run the shop, or keep the former release running if this one fails
  gopack.core.podman_quadlet:
    name: shop
    quadlet_state: started
    content:
      shop.network: "[Network]"
      shop.container: |
        [Container]
        Image=registry.example.com/shop:1.4
        Network=shop.network
        HealthCmd=wget -qO- http://localhost/

- name: Install the files of a folder on the host
  gopack.core.podman_quadlet:
    src: /srv/blog

- name: Stop the shop and remove its files
  gopack.core.podman_quadlet:
    name: shop
    state: absent
"""

RETURN = r"""
_debug_installed_files:
  description: The files that the set had before.
  type: list
  returned: with `debug`
_debug_spec:
  description: 'How the source was read: C(mode), C(marker_name), C(desired_files) and C(removal_target).'
  type: dict
  returned: with `debug`
actions:
  description: What was done, such as C(installed quadlets from /srv/blog) or C(restarted shop.service).
  type: list
  returned: always
podman_actions:
  description: The C(podman) commands that changed something, such as a pull.
  type: list
  returned: always
quadlets:
  description: The C(source) that was installed or each C(name) that was removed, with its folder as C(path).
  type: list
  returned: always
services:
  description: The services that the set makes.
  type: list
  returned: 'with `state: present`'
stderr:
  description: What the last of those commands printed as errors.
  type: str
  returned: with `debug`
stdout:
  description: What the last of those commands printed.
  type: str
  returned: with `debug`
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_quadlet, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
