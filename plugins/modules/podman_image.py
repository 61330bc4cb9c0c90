#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_image
short_description: Pull, build, push or remove a Podman image
description:
  - Pulls an image that is missing, or builds it if the task gives a C(path) or a Containerfile. It is built again when the Containerfile changes; for other changes use C(force).
  - A forced pull or build reports a change only if the name then stands for another image. Check mode cannot know that, and reports one.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_image) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  arch:
    description: The architecture to pull or build for. An image for another counts as missing.
    type: str
  auth_file:
    description: A file of logins, as C(podman_login) writes.
    type: path
    aliases:
      - authfile
  build:
    description: How to build.
    type: dict
    default: {}
    aliases:
      - build_args
      - buildargs
    suboptions:
      annotation:
        description: Annotations for an image in the C(oci) format.
        type: dict
      cache:
        description: Use cached layers.
        type: bool
        default: true
      container_file:
        description: The Containerfile's text.
        type: str
      extra_args:
        description: More arguments for C(podman build), split as a shell would.
        type: str
      file:
        description: The Containerfile. Unset, it is C(Containerfile) or C(Dockerfile) in C(path).
        type: path
      force_rm:
        description: Remove intermediate containers after a build that fails, too.
        type: bool
        default: false
      format:
        description: The image's format.
        type: str
        default: oci
        choices:
          - oci
          - docker
      rm:
        description: Remove intermediate containers after a build that works.
        type: bool
        default: true
      target:
        description: The stage to build.
        type: str
      volume:
        description: Folders to mount during C(RUN), each C(HOST:CONTAINER[:OPTIONS]).
        type: list
        elements: str
  ca_cert_dir:
    description: A folder with certificates for the registry.
    type: path
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  force:
    description: 'Pull or build although the image exists. With C(state: absent), also remove the containers that use it.'
    type: bool
    default: false
  name:
    description: 'The image''s name, with or without a tag or digest. With C(state: absent) it may be an ID.'
    type: str
    required: true
  password:
    description: The password or token for the registry. Never shown in results.
    type: str
  path:
    description: 'The build context: a folder on the host, or a URL.'
    type: str
  platform:
    description: The platform to pull or build for, as C(OS/ARCH[/VARIANT]). An image for another system or architecture counts as missing.
    type: str
  pull:
    description: With C(false), a missing image fails the task.
    type: bool
    default: true
  pull_extra_args:
    description: More arguments for C(podman pull), split as a shell would.
    type: str
  push:
    description: Push the image. That always counts as a change.
    type: bool
    default: false
  push_args:
    description: Where and how to push.
    type: dict
    default: {}
    suboptions:
      compress:
        description: Compress the layers for the C(dir) transport.
        type: bool
      dest:
        description: Where to push. Unset, it is the image's own name. To C(REGISTRY/NAMESPACE) the image's name is added.
        type: str
        aliases:
          - destination
      extra_args:
        description: More arguments for the push, split as a shell would.
        type: str
      format:
        description: The manifest's type.
        type: str
        choices:
          - oci
          - v2s1
          - v2s2
      remove_signatures:
        description: Do not copy the image's signatures.
        type: bool
      sign_by:
        description: The GPG key to sign with.
        type: str
      ssh:
        description: 'Podman''s SSH client for C(scp): C(golang) or C(native).'
        type: str
      transport:
        description: What C(dest) is. Unset, it is a registry. C(scp) copies with C(podman image scp).
        type: str
        choices:
          - dir
          - docker-archive
          - docker-daemon
          - oci-archive
          - ostree
          - docker
          - scp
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
  state:
    description: Whether the image exists. C(build) never pulls it. C(quadlet) writes an C(.image) file instead.
    type: str
    default: present
    choices:
      - absent
      - present
      - build
      - quadlet
  tag:
    description: The tag or digest, if C(name) has none.
    type: str
    default: latest
  username:
    description: The user for the registry.
    type: str
  validate_certs:
    description: Demand HTTPS and a valid certificate. Unset, C(registries.conf) decides.
    type: bool
    aliases:
      - tlsverify
      - tls_verify
"""

EXAMPLES = r"""
- name: Pull an image
  gopack.core.podman_image:
    name: registry.example.com/web
    tag: "1.4"

- name: Build an image and push it
  gopack.core.podman_image:
    name: registry.example.com/web:1.5
    path: /srv/web
    push: true
"""

RETURN = r"""
actions:
  description: 'What was done: C(Pulled image NAME), C(Built image NAME from PATH), C(Pushed image NAME), C(Removed image NAME).'
  type: list
  returned: always
image:
  description: 'What C(podman image inspect) says, as a list of one; C({state: Deleted}) after a removal; else empty.'
  type: raw
  returned: always
podman_actions:
  description: The C(podman) commands that changed something, or would in check mode.
  type: list
  returned: always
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
        "This file only documents gopack.core.podman_image, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
