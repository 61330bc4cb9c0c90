#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_compose_v2
short_description: Bring a Docker Compose project up or down
description:
  - Runs the host's C(docker compose), version 2.18 or later. C(changed) and C(actions) come from the project's containers, networks, volumes and images before and after, and not from what Compose prints.
  - Check mode asks Compose for a dry run. It cannot tell whether a pull or a build would give a newer image.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_compose_v2) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  assume_yes:
    description: Answer yes if Compose asks, as before it replaces a volume. Needs Compose 2.32.
    type: bool
    default: false
  build:
    description: When to build. C(policy) leaves it to the Compose file.
    type: str
    default: policy
    choices:
      - always
      - never
      - policy
  ca_path:
    description: The authority that signed the daemon's certificate. Unset, C(ca.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - ca_cert
      - tls_ca_cert
      - cacert_path
  check_files_existing:
    description: Without C(files), fail if C(project_src) has no Compose file of a usual name. Turn it off if C(COMPOSE_FILE) names one.
    type: bool
    default: true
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
  definition:
    description: 'In place of C(project_src): the content of a Compose file.'
    type: dict
  dependencies:
    description: Also act on the services that those depend on.
    type: bool
    default: true
  docker_cli:
    description: The C(docker) program. Unset, it is looked up in C(PATH).
    type: path
  docker_host:
    description: 'The daemon''s address: C(unix://PATH), C(tcp://HOST:PORT) or C(ssh://[USER@]HOST[:PORT]). Unset, it is C(unix:///var/run/docker.sock). Unset, it is read from C(DOCKER_HOST).'
    type: str
    aliases:
      - docker_url
  env_files:
    description: Files to read in place of C(.env), from C(project_src).
    type: list
    elements: path
  files:
    description: The Compose files, from C(project_src).
    type: list
    elements: path
  ignore_build_events:
    description: If false, a build counts as a change even if no container is replaced.
    type: bool
    default: true
  profiles:
    description: The profiles to turn on.
    type: list
    elements: str
  project_name:
    description: The project's name. Unset, Compose takes it from the file or the folder.
    type: str
  project_src:
    description: The project's folder on the host.
    type: path
  pull:
    description: When to pull. C(policy) leaves it to the Compose file.
    type: str
    default: policy
    choices:
      - always
      - missing
      - never
      - policy
  recreate:
    description: When to replace a container. C(auto) does if its settings or image differ.
    type: str
    default: auto
    choices:
      - always
      - never
      - auto
  remove_images:
    description: 'With C(state: absent), remove all the services'' images, or those that have no name of their own.'
    type: str
    choices:
      - all
      - local
  remove_orphans:
    description: Remove the containers of services that the project no longer has.
    type: bool
    default: false
  remove_volumes:
    description: 'With C(state: absent), remove the project''s volumes with their data.'
    type: bool
    default: false
  renew_anon_volumes:
    description: Give a replaced container new anonymous volumes.
    type: bool
    default: false
  scale:
    description: How many containers to run, by the service's name.
    type: dict
  services:
    description: The services to act on. Unset, all.
    type: list
    elements: str
  state:
    description: C(present) is C(up), and C(absent) is C(down). C(stopped) creates the containers and stops them. C(restarted) restarts those that exist.
    type: str
    default: present
    choices:
      - absent
      - present
      - stopped
      - restarted
  timeout:
    description: How many seconds a container may take to stop.
    type: int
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
  wait:
    description: Wait until the containers run and are healthy.
    type: bool
    default: false
  wait_timeout:
    description: The most seconds to wait for that.
    type: int
"""

EXAMPLES = r"""
- name: Run the shop
  gopack.core.docker_compose_v2:
    project_src: /srv/shop
    wait: true
"""

RETURN = r"""
actions:
  description: 'What was done: C(what) kind of thing, its C(id), and a C(status) such as C(Creating) or C(Recreate).'
  type: list
  returned: always
cmd:
  description: The command that failed.
  type: str
  returned: if Compose fails
containers:
  description: What C(docker compose ps --all) shows.
  type: list
  returned: always
images:
  description: What C(docker compose images) shows.
  type: list
  returned: always
rc:
  description: Its exit status.
  type: int
  returned: if Compose fails
stderr:
  description: Its progress and its errors.
  type: str
  returned: if there is any
stdout:
  description: What Compose printed.
  type: str
  returned: if there is any
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_compose_v2, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
