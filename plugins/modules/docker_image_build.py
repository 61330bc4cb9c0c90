#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_image_build
short_description: Build a Docker image with Buildx
description:
  - Runs the host's C(docker buildx build). A build that gives the same image again is no change, unless it has other C(outputs).
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_image_build) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  args:
    description: Values for the C(ARG) instructions. They are masked in the build's output.
    type: dict
  ca_path:
    description: The authority that signed the daemon's certificate. Unset, C(ca.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - ca_cert
      - tls_ca_cert
      - cacert_path
  cache_from:
    description: Images whose layers may be used again.
    type: list
    elements: str
  cli_context:
    description: The context of that program to use, in place of C(docker_host).
    type: str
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
  docker_cli:
    description: The C(docker) program. Unset, it is looked up in C(PATH).
    type: path
  docker_host:
    description: 'The daemon''s address: C(unix://PATH), C(tcp://HOST:PORT) or C(ssh://[USER@]HOST[:PORT]). Unset, it is C(unix:///var/run/docker.sock). Unset, it is read from C(DOCKER_HOST).'
    type: str
    aliases:
      - docker_url
  dockerfile:
    description: The Dockerfile, from C(path). Unset, it is C(Dockerfile).
    type: str
  etc_hosts:
    description: 'More entries of C(/etc/hosts) in each C(RUN): an address for each name.'
    type: dict
  labels:
    description: Labels for the image.
    type: dict
  name:
    description: The image's name, with or without a tag.
    type: str
    required: true
  network:
    description: The network of each C(RUN).
    type: str
  nocache:
    description: Use no layer of an earlier build.
    type: bool
    default: false
  outputs:
    description: Where the result goes. The image C(name) is always made too.
    type: list
    elements: dict
    suboptions:
      context:
        description: For C(docker), the context to load the image in.
        type: str
      dest:
        description: The file or folder to write.
        type: path
      name:
        description: For C(image), its names.
        type: list
        elements: str
      push:
        description: For C(image), whether to push it.
        type: bool
        default: false
      type:
        description: The exporter of Buildx.
        type: str
        required: true
        choices:
          - local
          - tar
          - oci
          - docker
          - image
  path:
    description: The build's context, a folder on the host.
    type: path
    required: true
  platform:
    description: The platforms to build for.
    type: list
    elements: str
  pull:
    description: Look for newer base images.
    type: bool
    default: false
  rebuild:
    description: Whether to build an image that the host has.
    type: str
    default: never
    choices:
      - never
      - always
  secrets:
    description: Secrets that a C(RUN --mount=type=secret) can read.
    type: list
    elements: dict
    suboptions:
      env:
        description: The name of an environment variable.
        type: str
      id:
        description: The secret's name in the Dockerfile.
        type: str
        required: true
      src:
        description: A file on the host.
        type: path
      type:
        description: 'Where it comes from: C(src), C(env) or C(value).'
        type: str
        required: true
        choices:
          - file
          - env
          - value
      value:
        description: The secret itself. It never stands on a command line. Never shown in results.
        type: str
  shm_size:
    description: The size of C(/dev/shm), such as C(128M).
    type: str
  tag:
    description: The tag, if C(name) has none.
    type: str
    default: latest
  target:
    description: The stage to build.
    type: str
  tls:
    description: Encrypt a TCP connection. Without C(validate_certs) the daemon's certificate is not checked. Unset, it is read from C(DOCKER_TLS).
    type: bool
    default: false
  tls_hostname:
    description: The name that the daemon's certificate must carry, if not the one in C(docker_host). Unset, it is read from C(DOCKER_TLS_HOSTNAME).
    type: str
  validate_certs:
    description: Encrypt a TCP connection and check the daemon's certificate. Unset, it is read from C(DOCKER_TLS_VERIFY).
    type: bool
    default: false
    aliases:
      - tls_verify
"""

EXAMPLES = r"""
- name: Build the web server
  gopack.core.docker_image_build:
    name: web:1.4
    path: /srv/web
    rebuild: always
"""

RETURN = r"""
actions:
  description: What was done, or would be in check mode.
  type: list
  returned: always
command:
  description: The arguments of C(docker), with the values of C(args) masked.
  type: list
  returned: after a build
image:
  description: What C(docker image inspect) shows, or an empty mapping.
  type: dict
  returned: always
stderr:
  description: The build's log.
  type: str
  returned: after a build
stdout:
  description: What Buildx printed.
  type: str
  returned: after a build
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_image_build, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
