#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_prune
short_description: Remove what Docker does not use
description:
  - Prunes stopped containers, and unused images, networks, volumes and build cache. Check mode lists what would go. What a rollback under way may need is left, with a warning.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_prune) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  builder_cache:
    description: Remove the build cache that is not in use.
    type: bool
    default: false
  builder_cache_all:
    description: Also remove the cache that images share, and the builder's own.
    type: bool
    default: false
  builder_cache_filters:
    description: Which of it, such as C(until).
    type: dict
  builder_cache_keep_storage:
    description: How much cache to keep, such as C(10G).
    type: str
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
  containers:
    description: Remove the containers that do not run.
    type: bool
    default: false
  containers_filters:
    description: 'Which of them: C(label), C(label!) and C(until).'
    type: dict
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
  images:
    description: Remove the images that have no name and no container.
    type: bool
    default: false
  images_filters:
    description: 'Which of them: C(label), C(label!) and C(until). With C(dangling: false), those with a name go too.'
    type: dict
  networks:
    description: Remove the networks that no running container is on.
    type: bool
    default: false
  networks_filters:
    description: 'Which of them: C(label), C(label!) and C(until).'
    type: dict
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
  volumes:
    description: Remove the volumes that no container has, with their data.
    type: bool
    default: false
  volumes_filters:
    description: 'Which of them: C(label) and C(label!). From Docker 23 on, named volumes go only with C(all: true).'
    type: dict
"""

EXAMPLES = r"""
- name: Remove the images that nothing has used for a week
  gopack.core.docker_prune:
    images: true
    images_filters: {dangling: false, until: 168h}
"""

RETURN = r"""
builder_cache_caches_deleted:
  description: The IDs of the removed entries.
  type: list
  returned: with `builder_cache`
builder_cache_space_reclaimed:
  description: The bytes that this frees. Check mode estimates them.
  type: int
  returned: with `builder_cache`
containers:
  description: The IDs of the removed containers.
  type: list
  returned: with `containers`
containers_space_reclaimed:
  description: The bytes that this frees. Check mode estimates them.
  type: int
  returned: with `containers`
images:
  description: A mapping with C(Untagged) or C(Deleted) for each name and image. Check mode leaves out the layers.
  type: list
  returned: with `images`
images_space_reclaimed:
  description: The bytes that this frees. Check mode estimates them.
  type: int
  returned: with `images`
networks:
  description: The names of the removed networks.
  type: list
  returned: with `networks`
volumes:
  description: The names of the removed volumes.
  type: list
  returned: with `volumes`
volumes_space_reclaimed:
  description: The bytes that this frees. Check mode estimates them.
  type: int
  returned: with `volumes`
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_prune, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
