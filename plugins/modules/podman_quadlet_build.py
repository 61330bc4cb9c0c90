#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_quadlet_build
short_description: Write a Quadlet file that builds an image
description:
  - Writes a C(.build) file, from which systemd makes a service that runs C(podman build). The task itself builds nothing. A C(.container) file that says C(Image=NAME.build) has the image built when it starts. Running it needs Podman 5.2 or later.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_quadlet_build) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  annotation:
    description: Annotations for the image.
    type: dict
  arch:
    description: The architecture to build for.
    type: str
  authfile:
    description: The file that holds the logins to registries.
    type: path
    aliases:
      - auth_file
  build_args:
    description: Values for the C(ARG) instructions. The diff does not show them.
    type: dict
    aliases:
      - buildargs
  ca_cert_dir:
    description: The folder of certificates for the registries.
    type: path
  cache:
    description: If false, no layer of an earlier build is used.
    type: bool
  cmd_args:
    description: More arguments for C(podman build). Each item becomes a C(PodmanArgs=) line as it is.
    type: list
    elements: str
  dns:
    description: Name servers for the build.
    type: list
    elements: str
  dns_opt:
    description: Resolver options for the build.
    type: list
    elements: str
    aliases:
      - dns_option
  dns_search:
    description: Search domains for the build.
    type: list
    elements: str
  env:
    description: Environment variables for the image.
    type: dict
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  file:
    description: The Containerfile.
    type: path
  force_rm:
    description: Remove the build's containers after a failure too.
    type: bool
  group_add:
    description: More groups for the user of each C(RUN).
    type: list
    elements: str
    aliases:
      - groups
  ignore_file:
    description: The file to read in place of C(.containerignore).
    type: path
    aliases:
      - ignorefile
  labels:
    description: Labels for the image.
    type: dict
  name:
    description: The name of the image, with its tag. Its last part names the file.
    type: str
    required: true
  network:
    description: The network of each C(RUN).
    type: list
    elements: str
    aliases:
      - net
      - network_mode
  password:
    description: That user's password. It is kept in a private file beside the Quadlet file. Never shown in results.
    type: str
  pull:
    description: When to pull the base images.
    type: str
    choices:
      - always
      - missing
      - never
      - newer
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
  retry:
    description: How often a failed pull is tried again.
    type: int
  retry_delay:
    description: The time between those tries, such as C(5s).
    type: str
    aliases:
      - retrydelay
  secret:
    description: Secrets for the build, such as C(id=token,src=/etc/token).
    type: list
    elements: str
  set_working_directory:
    description: 'The build''s context: a folder, a URL, C(file) for the Containerfile''s folder, or C(unit) for the Quadlet file''s.'
    type: str
    aliases:
      - setworkingdirectory
  target:
    description: The stage to build.
    type: str
  username:
    description: The user for the registries that the Containerfile names.
    type: str
  validate_certs:
    description: Whether a registry must have a valid certificate.
    type: bool
    aliases:
      - tlsverify
      - tls_verify
  variant:
    description: The variant of that architecture.
    type: str
  volume:
    description: Volumes to mount in each C(RUN).
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Build the shop's image when its service starts
  gopack.core.podman_quadlet_build:
    name: localhost/shop:1
    file: /srv/shop/Containerfile
    set_working_directory: file
"""

RETURN = r"""
quadlet_path:
  description: The Quadlet file.
  type: str
  returned: always
quadlet_service:
  description: The service that systemd makes from it.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_quadlet_build, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
