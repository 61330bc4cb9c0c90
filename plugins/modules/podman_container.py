#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: podman_container
short_description: Run a Podman container, and replace it safely when its settings change
description:
  - Compares the task with the command that made the container, by meaning, and with its image, env files and secrets. A container made by hand or by another module is adopted without a restart.
  - A replacement keeps the old container until the new one runs, and puts it back if the new one fails. Writes to volumes are not undone.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(containers.podman.podman_container) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.podman).
options:
  annotation:
    description: Annotations for the OCI runtime.
    type: dict
  arch:
    description: The architecture of the image to use, in place of the host's.
    type: str
  attach:
    description: Run in the foreground, attached to these streams.
    type: list
    elements: str
    choices:
      - stdout
      - stderr
      - stdin
  authfile:
    description: The file with the registry credentials for a pull.
    type: path
  blkio_weight:
    description: The relative weight for block I/O, from 10 to 1000.
    type: int
  blkio_weight_device:
    description: The relative weight for block I/O, by device path.
    type: dict
  cap_add:
    description: Linux capabilities to grant.
    type: list
    elements: str
    aliases:
      - capabilities
  cap_drop:
    description: Linux capabilities to take away.
    type: list
    elements: str
  cgroup_conf:
    description: Values to write to cgroup v2 files, by file name.
    type: dict
  cgroup_parent:
    description: The cgroup under which the container's own is made.
    type: path
  cgroupns:
    description: 'The cgroup namespace: C(host), C(private), C(container:NAME) or C(ns:PATH).'
    type: str
  cgroups:
    description: 'Whether Podman makes cgroups: C(enabled), C(disabled), C(no-conmon) or C(split).'
    type: str
  chrootdirs:
    description: Folders in the container that also get the files that Podman manages, such as C(/etc/hosts).
    type: str
  cidfile:
    description: A file that receives the container's ID.
    type: path
  cmd_args:
    description: Further arguments for C(podman run), a word each. They are compared like the other options.
    type: list
    elements: str
  command:
    description: 'The command: a list of words, or text that is split as a shell would, with nothing expanded.'
    type: raw
  conmon_pidfile:
    description: A file that receives the process ID of conmon.
    type: path
  cpu_period:
    description: The scheduler's period, in microseconds.
    type: int
  cpu_quota:
    description: The CPU time allowed in each period, in microseconds.
    type: int
  cpu_rt_period:
    description: The real-time period, in microseconds.
    type: int
  cpu_rt_runtime:
    description: The real-time CPU time allowed in each period, in microseconds.
    type: int
  cpu_shares:
    description: The relative weight for CPU time.
    type: int
  cpus:
    description: How many CPUs' worth of time it may use, such as C(1.5).
    type: str
  cpuset_cpus:
    description: The CPUs that it may run on, such as C(0-3,6).
    type: str
  cpuset_mems:
    description: The memory nodes that it may use.
    type: str
  debug:
    description: Also return C(podman_version).
    type: bool
    default: false
  decryption_key:
    description: C(KEY_FILE[:PASSPHRASE]) for pulling an encrypted image. It is not stored with the container.
    type: str
  delete_depend:
    description: When removing it, also remove the containers that depend on it.
    type: bool
  delete_time:
    description: The seconds to wait before a kill when this task removes a running container.
    type: str
  delete_volumes:
    description: When removing or replacing it, also remove its anonymous volumes.
    type: bool
  detach:
    description: If false, wait for the container to end and return its output.
    type: bool
    default: true
  detach_keys:
    description: The keys that detach from a container in the foreground.
    type: str
  device:
    description: Host devices to add, as C(HOST[:CONTAINER][:PERMISSIONS]).
    type: list
    elements: str
  device_cgroup_rule:
    description: A rule for the list of allowed devices, such as C(c 42:* rwm).
    type: str
  device_read_bps:
    description: Limits on bytes read per second, as C(DEVICE:RATE).
    type: list
    elements: str
  device_read_iops:
    description: Limits on reads per second, as C(DEVICE:RATE).
    type: list
    elements: str
  device_write_bps:
    description: Limits on bytes written per second, as C(DEVICE:RATE).
    type: list
    elements: str
  device_write_iops:
    description: Limits on writes per second, as C(DEVICE:RATE).
    type: list
    elements: str
  dns:
    description: Name servers, in the order in which they are asked.
    type: list
    elements: str
    aliases:
      - dns_servers
  dns_option:
    description: Resolver options, with commas between them.
    type: str
    aliases:
      - dns_opts
  dns_search:
    description: Search domains, in order.
    type: list
    elements: str
    aliases:
      - dns_search_domains
  entrypoint:
    description: 'Replaces the image''s entry point: one word, or a list of words.'
    type: str
  env:
    description: 'Environment variables. Anyone who can inspect the container sees them: use C(secrets) for passwords.'
    type: dict
  env_file:
    description: Files on the host with C(NAME=value) lines. An edit that changes a variable is a change.
    type: list
    elements: path
    aliases:
      - env_files
  env_host:
    description: Pass on the whole environment of the task.
    type: bool
  env_merge:
    description: Variables whose values may refer to the image's own, as in C(${PATH}:/opt/bin).
    type: dict
  etc_hosts:
    description: Addresses for C(/etc/hosts), by host name.
    type: dict
    aliases:
      - add_hosts
  executable:
    description: 'The C(podman) program: a name to look up in C(PATH), or a path.'
    type: str
    default: podman
  expose:
    description: Ports or ranges to declare as exposed.
    type: list
    elements: str
    aliases:
      - exposed
      - exposed_ports
  force_delete:
    description: 'With C(state: absent), remove it even if it runs.'
    type: bool
    default: true
  force_restart:
    description: Restart the container even if nothing differs.
    type: bool
    default: false
    aliases:
      - restart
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
  group_add:
    description: Further groups for the container's user.
    type: list
    elements: str
    aliases:
      - groups
  group_entry:
    description: The template of the line that is added to C(/etc/group).
    type: str
  health_startup_cmd:
    description: A check that has to pass before the regular health check begins.
    type: str
  health_startup_interval:
    description: The time between start-up checks.
    type: str
  health_startup_retries:
    description: How many failed start-up checks restart the container.
    type: int
  health_startup_success:
    description: How many passed start-up checks end the start-up.
    type: int
  health_startup_timeout:
    description: How long one start-up check may take.
    type: str
  healthcheck:
    description: 'The health check: a shell command, a list of words, or C(none).'
    type: str
    aliases:
      - health_cmd
  healthcheck_failure_action:
    description: What Podman does once the container is unhealthy.
    type: str
    choices:
      - none
      - kill
      - restart
      - stop
    aliases:
      - health_on_failure
  healthcheck_interval:
    description: The time between health checks, or C(disable) for no timer.
    type: str
    aliases:
      - health_interval
  healthcheck_retries:
    description: How many failed checks in a row make it unhealthy.
    type: int
    aliases:
      - health_retries
  healthcheck_start_period:
    description: How long after the start failed checks do not count.
    type: str
    aliases:
      - health_start_period
  healthcheck_timeout:
    description: How long one health check may take.
    type: str
    aliases:
      - health_timeout
  healthy_wait_timeout:
    description: 'The seconds that C(state: healthy) waits for the health check to pass. With 0 there is no limit.'
    type: float
    default: 300
  hooks_dir:
    description: Folders with OCI hooks; later ones take precedence.
    type: list
    elements: str
  hostname:
    description: The host name inside the container.
    type: str
  hostuser:
    description: An account of the host to add to the container's C(/etc/passwd).
    type: str
  http_proxy:
    description: Pass on the task's proxy variables. Podman does unless told not to.
    type: bool
  image:
    description: The image. Without it, an existing container is only started, stopped or removed.
    type: str
  image_strict:
    description: Replace the container when its image's tag has moved to another image. If false, that only gets a warning. Under the Python module's name the default is C(false).
    type: bool
    default: true
  image_volume:
    description: What becomes of the volumes that the image declares.
    type: str
    choices:
      - bind
      - tmpfs
      - ignore
  init:
    description: Run a small init as process 1, which forwards signals and reaps children.
    type: bool
  init_ctr:
    description: 'Make it an init container of its pod, run once or at every start. Needs C(state: created).'
    type: str
    choices:
      - once
      - always
  init_path:
    description: The init program on the host.
    type: str
  interactive:
    description: Keep standard input open.
    type: bool
  ip:
    description: A fixed IPv4 address.
    type: str
  ip6:
    description: A fixed IPv6 address.
    type: str
  ipc:
    description: The IPC namespace, such as C(host), C(private) or C(container:NAME).
    type: str
    aliases:
      - ipc_mode
  kernel_memory:
    description: The limit on kernel memory. Podman accepts it and no longer applies it.
    type: str
  label:
    description: Labels of the container.
    type: dict
    aliases:
      - labels
  label_file:
    description: A file on the host with C(name=value) labels. An edit that changes a label is a change.
    type: str
  log_driver:
    description: Where the container's output goes.
    type: str
    choices:
      - k8s-file
      - journald
      - json-file
      - passthrough
      - none
  log_level:
    description: How much Podman itself says while it makes the container.
    type: str
    choices:
      - debug
      - info
      - warn
      - error
      - fatal
      - panic
  log_opt:
    description: Settings of the log driver.
    type: dict
    aliases:
      - log_options
    suboptions:
      max_size:
        description: The largest size of the log file, such as C(10mb).
        type: str
      path:
        description: The log file.
        type: str
      tag:
        description: The tag of the container's journal entries.
        type: str
  mac_address:
    description: A fixed MAC address.
    type: str
  memory:
    description: The memory limit, such as C(512m).
    type: str
  memory_reservation:
    description: The soft memory limit.
    type: str
  memory_swap:
    description: The limit on memory and swap together, or C(-1) for none.
    type: str
  memory_swappiness:
    description: How readily its memory is swapped, from 0 to 100.
    type: int
  mount:
    description: Mounts, as C(type=bind,source=/srv,target=/data).
    type: list
    elements: str
    aliases:
      - mounts
  name:
    description: The container's name.
    type: str
    required: true
  network:
    description: Networks to join, as C(NAME[:OPTIONS]), or a mode such as C(host) or C(none).
    type: list
    elements: str
    aliases:
      - net
      - network_mode
  network_aliases:
    description: Further DNS names on all of its networks.
    type: list
    elements: str
    aliases:
      - network_alias
  no_healthcheck:
    description: Switch off the image's health check.
    type: bool
  no_hosts:
    description: Leave the image's C(/etc/hosts) as it is.
    type: bool
  oom_kill_disable:
    description: Keep the out-of-memory killer away from it.
    type: bool
  oom_score_adj:
    description: How likely the out-of-memory killer is to pick it, from -1000 to 1000.
    type: int
  os:
    description: The operating system of the image to use, in place of the host's.
    type: str
  passwd:
    description: Let Podman add the container's user to C(/etc/passwd) and C(/etc/group). C(false) needs a state that starts the container.
    type: bool
  passwd_entry:
    description: The template of the line that is added to C(/etc/passwd).
    type: str
  personality:
    description: The execution domain, such as C(LINUX32).
    type: str
  pid:
    description: The PID namespace, such as C(host) or C(container:NAME).
    type: str
    aliases:
      - pid_mode
  pid_file:
    description: A file that receives the ID of the container's first process.
    type: path
  pids_limit:
    description: The most processes that it may have, or C(-1) for no limit.
    type: str
  platform:
    description: The platform of the image to use, as C(OS/ARCH[/VARIANT]).
    type: str
  pod:
    description: The pod to join. C(new:NAME) makes the pod too.
    type: str
  pod_id_file:
    description: A file that holds the ID of the pod to join.
    type: path
  preserve_fd:
    description: File descriptors to pass on to the container.
    type: list
    elements: str
  preserve_fds:
    description: How many file descriptors after the first three to pass on.
    type: str
  privileged:
    description: Lift the container's confinement and give it the host's devices.
    type: bool
  publish:
    description: Ports to publish, as C([[IP:][HOST]:]CONTAINER[/PROTOCOL]).
    type: list
    elements: str
    aliases:
      - ports
      - published
      - published_ports
  publish_all:
    description: Publish each exposed port on a random port of the host.
    type: bool
  pull:
    description: When to pull the image. With C(image_strict), C(always) and C(newer) ask the registry on every run.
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
  quadlet_state:
    description: 'With C(state: quadlet), also reload systemd and start or stop the service. A running service is restarted on a change, and the old file is put back if it then fails. Unset, only the file is written. C(healthy) is C(started), and the container''s health check must pass too.'
    type: str
    choices:
      - started
      - healthy
      - stopped
  rdt_class:
    description: The Intel RDT class of service.
    type: str
  read_only:
    description: Make the root file system read-only.
    type: bool
  read_only_tmpfs:
    description: With C(read_only), keep C(/run), C(/tmp) and C(/var/tmp) writable. Podman does unless told not to.
    type: bool
  recreate:
    description: Replace the container even if nothing differs, and even if that removes containers that depend on it.
    type: bool
    default: false
  requires:
    description: Containers that have to run before this one.
    type: list
    elements: str
  restart_policy:
    description: 'When Podman starts it again: C(no), C(on-failure[:TIMES]), C(always) or C(unless-stopped).'
    type: str
  restart_time:
    description: The seconds to wait before a kill when this task restarts the container.
    type: str
  retry:
    description: How often a failed pull is tried again.
    type: int
  retry_delay:
    description: The time between tries of a pull.
    type: str
  rm:
    description: Remove the container when it ends.
    type: bool
    aliases:
      - remove
      - auto_remove
  rmi:
    description: Remove the image when the container ends. Needs a state that starts the container.
    type: bool
  rootfs:
    description: Take C(image) as the path of an unpacked root file system.
    type: bool
  sdnotify:
    description: 'Who tells systemd that it is ready: C(container), C(conmon), C(healthy) or C(ignore).'
    type: str
  seccomp_policy:
    description: 'Where the seccomp profile comes from: C(default) or C(image).'
    type: str
  secrets:
    description: Podman secrets to hand in, as C(NAME[,OPTIONS]). A secret with new data is a change.
    type: list
    elements: str
  security_opt:
    description: Security settings, such as C(no-new-privileges) or C(label=disable).
    type: list
    elements: str
  settle_time:
    description: The seconds for which a new container must not fail. Unset, a replacement gets one second, and a first container is not watched.
    type: float
  shm_size:
    description: The size of C(/dev/shm).
    type: str
  shm_size_systemd:
    description: The size of the tmpfs mounts that systemd gets.
    type: str
  sig_proxy:
    description: Forward signals to a container in the foreground.
    type: bool
  state:
    description: C(started) makes the container match the task and run; C(healthy) also waits for its health check. C(present) and C(created) make it match, and leave it running only if it ran. C(stopped) stops it, or creates it if it is missing, and never replaces it. C(quadlet) writes a Quadlet file instead.
    type: str
    default: started
    choices:
      - absent
      - present
      - stopped
      - started
      - healthy
      - created
      - quadlet
  stop_signal:
    description: The number of the signal that stops it.
    type: int
  stop_time:
    description: The seconds to wait before a kill when this task stops the container.
    type: str
  stop_timeout:
    description: The seconds that it gets to stop before it is killed.
    type: int
  subgidname:
    description: Make a user namespace from this name's ranges in C(/etc/subgid).
    type: str
  subuidname:
    description: Make a user namespace from this name's ranges in C(/etc/subuid).
    type: str
  sysctl:
    description: Kernel parameters of the container's namespaces.
    type: dict
  systemd:
    description: 'Prepare it for running systemd: C(true) when the command is systemd, C(false) or C(always).'
    type: str
  timeout:
    description: The seconds after which the container is killed.
    type: int
  timezone:
    description: Its time zone, or C(local) for the host's.
    type: str
  tls_verify:
    description: Require HTTPS and a valid certificate for a pull.
    type: bool
  tmpfs:
    description: Mount options of tmpfs mounts, by path.
    type: dict
  tty:
    description: Give it a terminal.
    type: bool
  uidmap:
    description: User ID ranges for a new user namespace, as C(CONTAINER:HOST:COUNT).
    type: list
    elements: str
  ulimit:
    description: Resource limits, as C(NAME=SOFT[:HARD]).
    type: list
    elements: str
    aliases:
      - ulimits
  umask:
    description: The umask of its processes.
    type: str
  unsetenv:
    description: Default variables to leave out.
    type: list
    elements: str
  unsetenv_all:
    description: Leave out all default variables.
    type: bool
  user:
    description: Who runs the command, as C(USER[:GROUP]).
    type: str
  userns:
    description: The user namespace, such as C(keep-id) or C(auto).
    type: str
    aliases:
      - userns_mode
  uts:
    description: The UTS namespace, such as C(host).
    type: str
  variant:
    description: The variant of the image's architecture, such as C(v7).
    type: str
  volume:
    description: Volumes and host paths to mount, as C([SOURCE:]TARGET[:OPTIONS]).
    type: list
    elements: str
    aliases:
      - volumes
  volumes_from:
    description: Containers whose volumes it mounts too.
    type: list
    elements: str
  workdir:
    description: The command's working folder.
    type: str
    aliases:
      - working_dir
"""

EXAMPLES = r"""
- name: Run a web server, and keep the old one unless the new one is healthy
  gopack.core.podman_container:
    name: web
    image: localhost/web:2
    state: healthy
    publish: ["8080:80"]
    network: ["lan:alias=www"]
    env:
      MODE: production
    healthcheck: wget -q -O /dev/null http://localhost/

- name: Run it as a service
  gopack.core.podman_container:
    name: web
    image: localhost/web:2
    state: quadlet
    quadlet_state: started

- name: Remove it
  gopack.core.podman_container:
    name: web
    state: absent
"""

RETURN = r"""
actions:
  description: What was done, such as C(started NAME), C(recreated NAME) or C(deleted NAME).
  type: list
  returned: always
container:
  description: What C(podman container inspect) says. Empty if there is no container.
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
        "This file only documents gopack.core.podman_container, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
