#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_play
short_description: Run the pods of Kubernetes YAML
description:
  - Runs C(podman kube play). A pod is replaced only if its YAML, a ConfigMap or Secret that it uses, one of its images or an option differs from what it was made with. Comments, layout and the order of keys do not count.
  - If a new pod does not start, stay up or become healthy, the former pods and secrets are made again. Named volumes are never removed. What a container wrote anywhere else is lost with its pod.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_play) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  annotation:
    description: Annotations for the pods and their containers.
    type: dict
    aliases:
      - annotations
  authfile:
    description: The file that holds the logins to registries.
    type: path
  build:
    description: Whether to build an image that has a folder of its name, with a Containerfile, in C(context_dir). Unset, it is built only if it is missing.
    type: bool
  cert_dir:
    description: The folder of certificates for the registries.
    type: path
  configmap:
    description: Files on the host that hold more ConfigMaps.
    type: list
    elements: path
  context_dir:
    description: The folder of those folders. Unset, it is the working directory.
    type: path
  debug:
    description: Also return C(podman_version). A Quadlet file gets C(--log-level debug).
    type: bool
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  healthy_wait_timeout:
    description: How many seconds a container's probe may take to pass. With C(0) there is no limit.
    type: float
    default: 300
  kube_file:
    description: The YAML file on the host.
    type: path
  kube_file_content:
    description: The YAML itself.
    type: str
  log_driver:
    description: The log driver of the containers.
    type: str
  log_level:
    description: How much Podman logs in C(stderr).
    type: str
    choices:
      - debug
      - info
      - warn
      - error
      - fatal
      - panic
  log_opt:
    description: The settings of that driver.
    type: dict
    aliases:
      - log_options
    suboptions:
      max_size:
        description: Its largest size, such as C(10mb).
        type: str
      path:
        description: The log file.
        type: str
      tag:
        description: The tag of the containers' lines in the journal.
        type: str
  network:
    description: The networks to join, or a mode such as C(host).
    type: list
    elements: str
  password:
    description: That user's password. It never stands on a command line. Never shown in results.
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
  quiet:
    description: Leave the progress of pulls out of C(stderr).
    type: bool
  recreate:
    description: Replace the pods although nothing differs.
    type: bool
  seccomp_profile_root:
    description: The folder of the seccomp profiles that the YAML names.
    type: path
  settle_time:
    description: How many seconds the new containers must stay up.
    type: float
    default: 1
  state:
    description: C(created) makes the pods and neither starts nor stops them. C(absent) removes the pods and the secrets. C(quadlet) writes a C(.kube) file.
    type: str
    required: true
    choices:
      - started
      - created
      - absent
      - quadlet
  tls_verify:
    description: Whether a registry must have a valid certificate.
    type: bool
  username:
    description: The user for the images' registries.
    type: str
  userns:
    description: The user namespace of the pods, such as C(keep-id).
    type: str
"""

EXAMPLES = r"""
- name: Run the shop, or keep the former pods if this release fails
  gopack.core.podman_play:
    kube_file_content: "{{ lookup('template', 'shop.yml.j2') }}"
    state: started
"""

RETURN = r"""
actions:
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
  description: What they printed as errors.
  type: str
  returned: always
stdout:
  description: What the builds and C(podman kube play) printed.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_play, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
