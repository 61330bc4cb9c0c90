#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_network
short_description: Manage a Podman network
description:
  - Creates or removes a network, or writes its Quadlet file.
  - Podman cannot edit a network, so one that differs from the task is replaced. With containers attached that needs C(recreate). If the new network cannot be made, the old one is put back.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_network) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  debug:
    description: Also return C(podman_version). A Quadlet file gets C(--log-level debug).
    type: bool
    default: false
  disable_dns:
    description: Do not resolve containers' names.
    type: bool
  dns:
    description: The servers to which the network's resolver passes other names.
    type: list
    elements: str
  driver:
    description: 'The driver: C(bridge), which is Podman''s default, C(macvlan), C(ipvlan) or a plugin.'
    type: str
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  force:
    description: 'With C(state: absent), also remove the containers that use the network.'
    type: bool
    default: false
  gateway:
    description: The gateway's address in C(subnet).
    type: str
  interface_name:
    description: The bridge's name, or the host interface under a C(macvlan) or C(ipvlan) network.
    type: str
  internal:
    description: Give the network no way out.
    type: bool
  ip_range:
    description: 'The part of C(subnet) that containers get addresses from: a CIDR or C(FIRST-LAST).'
    type: str
  ipam_driver:
    description: How containers get addresses.
    type: str
    choices:
      - host-local
      - dhcp
      - none
  ipv6:
    description: Use both IPv4 and IPv6. Podman picks a subnet for a family that has none.
    type: bool
  macvlan:
    description: Make a C(macvlan) network on this host interface.
    type: str
  name:
    description: The network's name.
    type: str
    required: true
  net_config:
    description: Several subnets, in place of C(subnet).
    type: list
    elements: dict
    suboptions:
      gateway:
        description: The gateway's address in it.
        type: str
        required: true
      ip_range:
        description: The part of it that containers get addresses from.
        type: str
      subnet:
        description: The subnet, in CIDR form.
        type: str
        required: true
  opt:
    description: The driver's options.
    type: dict
    suboptions:
      bclim:
        description: The broadcast queueing threshold of a C(macvlan) network.
        type: int
      bridge_name:
        description: The bridge's name, passed under Docker's name for that option.
        type: str
      driver_mtu:
        description: The largest packet, passed under Docker's name for that option.
        type: str
      isolate:
        description: Block traffic to and from other isolated networks. Podman 6 isolates a network unless this is false.
        type: bool
      metric:
        description: The metric of the default route.
        type: int
      mode:
        description: The mode of a C(macvlan) or C(ipvlan) network.
        type: str
      mtu:
        description: The largest packet, in bytes.
        type: int
      no_default_route:
        description: With C(1) or C(true), containers get no default route from this network.
        type: str
      parent:
        description: The host interface under a C(macvlan) or C(ipvlan) network.
        type: str
      vlan:
        description: The VLAN tag.
        type: int
      vrf:
        description: The VRF that the bridge joins.
        type: str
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
    description: Replace the network even if it has not changed, or has containers. They are connected to the new one.
    type: bool
    default: false
  route:
    description: Static routes for containers, each C(SUBNET,GATEWAY[,METRIC]). Podman 6 also takes C(blackhole), C(unreachable) or C(prohibit) in place of the gateway.
    type: list
    elements: str
  state:
    description: Whether the network exists. C(quadlet) writes a C(.network) file instead.
    type: str
    default: present
    choices:
      - present
      - absent
      - quadlet
  subnet:
    description: The subnet, in CIDR form. Unset, Podman picks one, and any is accepted later.
    type: str
"""

EXAMPLES = r"""
- name: Create a network
  gopack.core.podman_network:
    name: backend
    subnet: 10.90.0.0/24
    internal: true

- name: Describe a network to systemd
  gopack.core.podman_network:
    name: backend
    state: quadlet
"""

RETURN = r"""
actions:
  description: What was done, such as C(created NAME), C(recreated NAME) or C(deleted NAME).
  type: list
  returned: always
network:
  description: What C(podman network inspect) says. Empty if there is no network.
  type: dict
  returned: always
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
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_network, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
