#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_network
short_description: Manage a Docker network
description:
  - Creates or removes a network, and connects containers to it.
  - Docker cannot change a network, so one that differs from the task is made again. Its containers, stopped ones too, are connected to the new one with their aliases and fixed addresses. If any of that fails, the old network is put back.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_network) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  appends:
    description: Leave containers that C(connected) does not list.
    type: bool
    default: false
    aliases:
      - incremental
  attachable:
    description: Let plain containers join a swarm's network.
    type: bool
  ca_path:
    description: The authority that signed the daemon's certificate. Unset, C(ca.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - ca_cert
      - tls_ca_cert
      - cacert_path
  client_cert:
    description: The certificate to show the daemon. Unset, C(cert.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - tls_client_cert
      - cert_path
  client_key:
    description: The key of C(client_cert). Unset, C(key.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - tls_client_key
      - key_path
  config_from:
    description: The C(config_only) network to take settings from.
    type: str
  config_only:
    description: Make a network that only holds settings for others.
    type: bool
  connected:
    description: The containers that should be connected. If any are listed, other running ones are disconnected.
    type: list
    elements: str
    default: []
    aliases:
      - containers
  debug:
    description: Return C(actions) outside check mode too.
    type: bool
    default: false
  docker_host:
    description: 'The daemon''s address: C(unix://PATH), C(tcp://HOST:PORT) or C(ssh://[USER@]HOST[:PORT]). Unset, it is read from C(DOCKER_HOST).'
    type: str
    default: unix:///var/run/docker.sock
    aliases:
      - docker_url
  driver:
    description: The network driver.
    type: str
    default: bridge
  driver_options:
    description: Options for the driver.
    type: dict
  enable_ipv4:
    description: Give containers IPv4 addresses. Needs API 1.47.
    type: bool
  enable_ipv6:
    description: Give containers IPv6 addresses.
    type: bool
  force:
    description: Make the network again even if nothing differs.
    type: bool
    default: false
  ingress:
    description: Make it the swarm's routing mesh.
    type: bool
  internal:
    description: Give the network no route out.
    type: bool
  ipam_config:
    description: The network's address pools.
    type: list
    elements: dict
    suboptions:
      aux_addresses:
        description: Addresses to keep free, by name.
        type: dict
      gateway:
        description: The gateway's address.
        type: str
      iprange:
        description: The part of the subnet that containers get addresses from.
        type: str
      subnet:
        description: The subnet, such as C(10.1.0.0/24).
        type: str
  ipam_driver:
    description: The driver that hands out addresses.
    type: str
  ipam_driver_options:
    description: Options for C(ipam_driver).
    type: dict
  labels:
    description: Labels that the network should have.
    type: dict
  name:
    description: The network's name.
    type: str
    required: true
    aliases:
      - network_name
  scope:
    description: How far the network reaches.
    type: str
    choices:
      - local
      - global
      - swarm
  state:
    description: Whether the network should exist. Removing it disconnects its containers.
    type: str
    default: present
    choices:
      - present
      - absent
  timeout:
    description: Seconds to wait for an answer from the daemon. Unset, it is read from C(DOCKER_TIMEOUT).
    type: int
    default: 60
  tls:
    description: Encrypt a TCP connection. Without C(validate_certs) the daemon's certificate is not checked. Unset, it is read from C(DOCKER_TLS).
    type: bool
    default: false
  tls_hostname:
    description: The name that the daemon's certificate must carry, if not the one in C(docker_host). Unset, it is read from C(DOCKER_TLS_HOSTNAME).
    type: str
  use_ssh_client:
    description: Asks for the C(ssh) program to reach an C(ssh://) address, which is how it is reached in any case.
    type: bool
    default: false
  validate_certs:
    description: Encrypt a TCP connection and check the daemon's certificate. Unset, it is read from C(DOCKER_TLS_VERIFY).
    type: bool
    default: false
    aliases:
      - tls_verify
"""

EXAMPLES = r"""
- name: Give the cluster a network of its own
  gopack.core.docker_network:
    name: cluster
    ipam_config:
      - subnet: 10.1.0.0/24
"""

RETURN = r"""
actions:
  description: The steps that the task takes.
  type: list
  returned: in check mode, or with `debug`
network:
  description: What C(docker network inspect) shows.
  type: dict
  returned: '`state` is `present`'
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_network, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
