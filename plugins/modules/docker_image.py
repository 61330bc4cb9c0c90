#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_image
short_description: Pull, build, load, tag, push, save or remove a Docker image
description:
  - Gets a missing image from its C(source), and then saves, tags and pushes it as the task asks. A build goes through the daemon's own builder and needs no C(docker) program. For BuildKit, use C(docker_image_build).
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_image) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  archive_path:
    description: Save the image in this file, unless that holds it already. The file is replaced in one step.
    type: path
  build:
    description: How to build.
    type: dict
    suboptions:
      args:
        description: Values for the C(ARG) instructions. They are masked in the build's output.
        type: dict
      cache_from:
        description: Images whose layers may be used again.
        type: list
        elements: str
      container_limits:
        description: Limits for each C(RUN).
        type: dict
        suboptions:
          cpusetcpus:
            description: The CPUs that it may use, such as C(0-3).
            type: str
          cpushares:
            description: The weight of its claim on the CPUs.
            type: int
          memory:
            description: The most memory, such as C(512M).
            type: str
          memswap:
            description: The most memory and swap together, or C(unlimited).
            type: str
      dockerfile:
        description: The Dockerfile, from C(path). Unset, it is C(Dockerfile).
        type: str
      etc_hosts:
        description: 'More entries of C(/etc/hosts) in each C(RUN): an address for each name.'
        type: dict
      http_timeout:
        description: How many seconds the build may stay silent. Unset, it is an hour, or C(GOPACK_IDLE_TIMEOUT).
        type: int
      labels:
        description: Labels for the image.
        type: dict
      network:
        description: The network of each C(RUN).
        type: str
      nocache:
        description: Use no layer of an earlier build.
        type: bool
        default: false
      path:
        description: The build's context, a folder on the host.
        type: path
        required: true
      platform:
        description: The platform to build for.
        type: str
      pull:
        description: Look for newer base images.
        type: bool
        default: false
      rm:
        description: Remove the build's containers.
        type: bool
        default: true
      shm_size:
        description: The size of C(/dev/shm), such as C(128M).
        type: str
      target:
        description: The stage to build.
        type: str
      use_config_proxy:
        description: Pass on the proxies that the user's C(config.json) sets.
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
  debug:
    description: Also return C(api_version), the version that was agreed with the daemon.
    type: bool
    default: false
  docker_host:
    description: 'The daemon''s address: C(unix://PATH), C(tcp://HOST:PORT) or C(ssh://[USER@]HOST[:PORT]). Unset, it is read from C(DOCKER_HOST).'
    type: str
    default: unix:///var/run/docker.sock
    aliases:
      - docker_url
  force_absent:
    description: Remove the image although a container or another name uses it.
    type: bool
    default: false
  force_source:
    description: Build, load or pull although the host has the image.
    type: bool
    default: false
  force_tag:
    description: Move C(repository) if it stands for another image.
    type: bool
    default: false
  load_path:
    description: The archive to load.
    type: path
  name:
    description: The image's name, with or without a tag, or its ID.
    type: str
    required: true
  pull:
    description: How to pull.
    type: dict
    suboptions:
      platform:
        description: The platform to pull, such as C(linux/arm64).
        type: str
  push:
    description: Push C(repository), or else C(name), unless its registry has this image under that name.
    type: bool
    default: false
  repository:
    description: Another name to give the image.
    type: str
  source:
    description: Where a missing image comes from. With C(local) it must be there.
    type: str
    choices:
      - build
      - load
      - pull
      - local
  state:
    description: Whether the host has the image.
    type: str
    default: present
    choices:
      - absent
      - present
  tag:
    description: The tag, if C(name) has none.
    type: str
    default: latest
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
- name: Build the web server and publish it
  gopack.core.docker_image:
    name: registry.example.com/web:1.4
    source: build
    build:
      path: /srv/web
    push: true
"""

RETURN = r"""
actions:
  description: What was done, or would be in check mode.
  type: list
  returned: always
image:
  description: What C(docker image inspect) shows, or an empty mapping.
  type: dict
  returned: always
stdout:
  description: What the daemon printed.
  type: str
  returned: after a build or a load
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_image, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
