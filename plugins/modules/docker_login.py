#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_login
short_description: Log in to a registry for Docker, or out
description:
  - 'Has the daemon try the login, and then stores it as C(docker login) does: in C(config.json), or in the credential helper that this file names. A login that is stored already is not tried again. The rest of the file stays as it is.'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_login) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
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
  config_path:
    description: The client's configuration file.
    type: path
    default: ~/.docker/config.json
    aliases:
      - dockercfg_path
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
  password:
    description: The user's password or token. Never shown in results.
    type: str
  reauthorize:
    description: Try and store the login although it is stored already.
    type: bool
    default: false
    aliases:
      - reauth
  registry_url:
    description: The registry.
    type: str
    default: https://index.docker.io/v1/
    aliases:
      - registry
      - url
  state:
    description: Whether the login is stored.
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
  username:
    description: The user's name there.
    type: str
  validate_certs:
    description: Encrypt a TCP connection and check the daemon's certificate. Unset, it is read from C(DOCKER_TLS_VERIFY).
    type: bool
    default: false
    aliases:
      - tls_verify
"""

EXAMPLES = r"""
- name: Log in
  gopack.core.docker_login:
    registry_url: registry.example.com
    username: deploy
    password: "{{ registry_password }}"
"""

RETURN = r"""
login_result:
  description: The daemon's answer, or the C(username) and C(serveraddress) of a stored login.
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_login, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
