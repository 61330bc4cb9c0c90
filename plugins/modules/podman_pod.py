#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_pod
short_description: Manage a Podman pod
description:
  - Compares the task with the command that made the pod, by meaning.
  - A pod that differs is replaced, and its members are removed, but only after a trial pod has shown that the new settings work. A task that gives only a name and a state never replaces a pod that has members.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_pod) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  add_host:
    description: Entries for C(/etc/hosts), as C(NAME:ADDRESS).
    type: list
    elements: str
  blkio_weight:
    description: The relative weight for block I/O, from 10 to 1000.
    type: str
  blkio_weight_device:
    description: Relative weights for block I/O, as C(DEVICE:WEIGHT).
    type: list
    elements: str
  cgroup_parent:
    description: The cgroup under which the pod's own is made.
    type: str
  cpu_shares:
    description: The relative weight for CPU time.
    type: str
  cpus:
    description: How many CPUs' worth of time the members may use together.
    type: str
  cpuset_cpus:
    description: The CPUs that the members may run on, such as C(0-3,6).
    type: str
  cpuset_mems:
    description: The memory nodes that the members may use.
    type: str
  debug:
    description: Also return C(podman_version).
    type: bool
    default: false
  device:
    description: Host devices for all members, as C(HOST[:CONTAINER][:PERMISSIONS]).
    type: list
    elements: str
  device_read_bps:
    description: Limits on bytes read per second, as C(DEVICE:RATE).
    type: list
    elements: str
  device_write_bps:
    description: Limits on bytes written per second, as C(DEVICE:RATE).
    type: list
    elements: str
  dns:
    description: Name servers, in the order in which they are asked.
    type: list
    elements: str
  dns_opt:
    description: Resolver options.
    type: list
    elements: str
    aliases:
      - dns_option
  dns_search:
    description: Search domains, in order.
    type: list
    elements: str
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  exit_policy:
    description: What the pod does when its last member ends.
    type: str
    choices:
      - continue
      - stop
  generate_systemd:
    description: Make systemd units with C(podman generate systemd), and return them as C(podman_systemd).
    type: dict
    default: {}
    suboptions:
      after:
        description: Units for C(After=).
        type: list
        elements: str
      container_prefix:
        description: What the names of containers' units begin with. Podman's default is C(container).
        type: str
      names:
        description: Name units after the container or pod, not its ID.
        type: bool
        default: true
      new:
        description: Make units that create the container or pod on start and remove it on stop.
        type: bool
        default: false
      no_header:
        description: Leave out the comment with Podman's version and the time.
        type: bool
        default: false
      path:
        description: 'The folder to write the units to. With C(state: absent) they are removed from it.'
        type: str
      pod_prefix:
        description: What the names of pods' units begin with. Podman's default is C(pod).
        type: str
      requires:
        description: Units for C(Requires=).
        type: list
        elements: str
      restart_policy:
        description: When systemd restarts the service.
        type: str
        choices:
          - "no"
          - on-success
          - on-failure
          - on-abnormal
          - on-watchdog
          - on-abort
          - always
      restart_sec:
        description: The seconds to wait before a restart.
        type: int
      separator:
        description: What stands between the prefix and the name. Podman's default is a dash.
        type: str
      start_timeout:
        description: The seconds that a start may take.
        type: int
      stop_timeout:
        description: The seconds that a stop may take.
        type: int
        aliases:
          - time
      wants:
        description: Units for C(Wants=).
        type: list
        elements: str
  gidmap:
    description: Group ID ranges for a new user namespace, as C(CONTAINER:HOST:COUNT).
    type: list
    elements: str
  gpus:
    description: The GPUs to add, or C(all).
    type: str
  hostname:
    description: The host name inside the pod.
    type: str
  infra:
    description: Make the infra container, which holds the shared namespaces. Podman does unless told not to.
    type: bool
  infra_command:
    description: The command of the infra container.
    type: str
  infra_conmon_pidfile:
    description: A file that receives the process ID of the infra container's conmon.
    type: str
  infra_image:
    description: The image of the infra container.
    type: str
  infra_name:
    description: The name of the infra container.
    type: str
  ip:
    description: A fixed IPv4 address.
    type: str
  ip6:
    description: A fixed IPv6 address.
    type: str
  label:
    description: Labels of the pod.
    type: dict
  label_file:
    description: A file on the host with C(name=value) labels. An edit that changes a label is a change.
    type: str
  mac_address:
    description: A fixed MAC address.
    type: str
  memory:
    description: The memory limit of all members together, such as C(512m).
    type: str
  memory_swap:
    description: The limit on memory and swap together, or C(-1) for none.
    type: str
  name:
    description: The pod's name.
    type: str
    required: true
  network:
    description: Networks to join, as C(NAME[:OPTIONS]), or a mode such as C(host).
    type: list
    elements: str
  network_alias:
    description: Further DNS names on all of its networks.
    type: list
    elements: str
    aliases:
      - network_aliases
  no_hosts:
    description: Leave each image's C(/etc/hosts) as it is.
    type: bool
  pid:
    description: The PID namespace, such as C(host).
    type: str
  pod_id_file:
    description: A file that receives the pod's ID.
    type: str
  publish:
    description: Ports to publish, as C([[IP:][HOST]:]CONTAINER[/PROTOCOL]).
    type: list
    elements: str
    aliases:
      - ports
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
  recreate:
    description: Replace the pod even if nothing differs. Its members are removed.
    type: bool
    default: false
  restart_policy:
    description: The restart policy of members that have none of their own.
    type: str
  security_opt:
    description: Security settings for all members.
    type: list
    elements: str
  share:
    description: The namespaces that members share, such as C(ipc,net,uts).
    type: str
  share_parent:
    description: Put the members under the pod's cgroup. Podman does unless told not to.
    type: bool
  shm_size:
    description: The size of C(/dev/shm).
    type: str
  shm_size_systemd:
    description: The size of the tmpfs mounts that systemd gets.
    type: str
  state:
    description: C(created), C(started), C(killed), C(paused) and C(unpaused) first make the pod match the task. C(stopped) and C(restarted) act on the pod as it is. C(absent) removes it with its members. C(quadlet) writes a Quadlet file instead.
    type: str
    default: created
    choices:
      - created
      - killed
      - restarted
      - absent
      - started
      - stopped
      - paused
      - unpaused
      - quadlet
  subgidname:
    description: Make a user namespace from this name's ranges in C(/etc/subgid).
    type: str
  subuidname:
    description: Make a user namespace from this name's ranges in C(/etc/subuid).
    type: str
  sysctl:
    description: Kernel parameters of the pod's namespaces.
    type: dict
  uidmap:
    description: User ID ranges for a new user namespace, as C(CONTAINER:HOST:COUNT).
    type: list
    elements: str
  userns:
    description: The user namespace, such as C(keep-id) or C(auto).
    type: str
  uts:
    description: The UTS namespace, such as C(host).
    type: str
  volume:
    description: Volumes and host paths for all members, as C([SOURCE:]TARGET[:OPTIONS]).
    type: list
    elements: str
    aliases:
      - volumes
  volumes_from:
    description: Containers whose volumes the pod mounts too.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Make a pod with a fixed address
  gopack.core.podman_pod:
    name: shop
    network: ["lan:ip=10.42.0.220"]
    publish: ["8080:80"]

- name: Start it with its members
  gopack.core.podman_pod:
    name: shop
    state: started
"""

RETURN = r"""
actions:
  description: What was done, such as C(started NAME), C(recreated NAME) or C(deleted NAME).
  type: list
  returned: always
pod:
  description: What C(podman pod inspect) says. Empty if there is no pod.
  type: dict
  returned: always
podman_actions:
  description: The C(podman) commands that ran to change something, or would in check mode.
  type: list
  returned: always
podman_quadlet:
  description: The Quadlet file that the task's options would give.
  type: str
  returned: always
podman_systemd:
  description: The units that C(generate_systemd) asked for, by name.
  type: dict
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
reason:
  description: Why it was replaced, such as C(env, image changed).
  type: str
  returned: on a replacement
stderr:
  description: What the main command printed as errors.
  type: str
  returned: always
stdout:
  description: What the main command printed.
  type: str
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.podman_pod, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
