#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_container_exec
short_description: Run a command in a Docker container
description:
  - Runs one command, with no shell and no time limit, and always reports a change. Check mode skips the task.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_container_exec) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  argv:
    description: The command, as a list of words.
    type: list
    elements: str
  ca_path:
    description: The authority that signed the daemon's certificate. Unset, C(ca.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - ca_cert
      - tls_ca_cert
      - cacert_path
  chdir:
    description: The folder to run it in.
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
  command:
    description: The command, as one line that is split as a shell would split it.
    type: str
  container:
    description: The container's name, or at least 12 digits of its ID.
    type: str
    required: true
  debug:
    description: Also return C(api_version), the version that was agreed with the daemon.
    type: bool
    default: false
  detach:
    description: Start the command and do not wait for it.
    type: bool
    default: false
  docker_host:
    description: 'The daemon''s address: C(unix://PATH), C(tcp://HOST:PORT) or C(ssh://[USER@]HOST[:PORT]). Unset, it is read from C(DOCKER_HOST).'
    type: str
    default: unix:///var/run/docker.sock
    aliases:
      - docker_url
  env:
    description: More environment variables. Each value must be text.
    type: dict
  stdin:
    description: What the command reads.
    type: str
  stdin_add_newline:
    description: Add a line break to C(stdin).
    type: bool
    default: true
  strip_empty_ends:
    description: Remove the line breaks at the end of C(stdout) and C(stderr).
    type: bool
    default: true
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
  tty:
    description: Give the command a terminal. All its output is then in C(stdout).
    type: bool
    default: false
  use_ssh_client:
    description: Asks for the C(ssh) program to reach an C(ssh://) address, which is how it is reached in any case.
    type: bool
    default: false
  user:
    description: The user to run it as.
    type: str
  validate_certs:
    description: Encrypt a TCP connection and check the daemon's certificate. Unset, it is read from C(DOCKER_TLS_VERIFY).
    type: bool
    default: false
    aliases:
      - tls_verify
"""

EXAMPLES = r"""
- name: Migrate the database
  gopack.core.docker_container_exec:
    container: web
    argv: [manage, migrate]
"""

RETURN = r"""
exec_id:
  description: The daemon's ID of the command.
  type: str
  returned: with `detach`
rc:
  description: Its exit status. Any but 0 fails the task.
  type: int
  returned: without `detach`
stderr:
  description: What it printed as errors.
  type: str
  returned: without `detach`
stdout:
  description: What the command printed.
  type: str
  returned: without `detach`
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_container_exec, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
