#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_container
short_description: Manage a Docker container
description:
  - Creates, starts, stops and removes a container. The options that a task gives are compared with C(docker inspect), allowing for what the image supplies; C(comparisons) says how strictly.
  - 'Limits, the restart policy and networks are changed in place. For anything else the container is replaced: the old one is kept until the new one has started, and comes back if it fails.'
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Serves C(community.docker.docker_container) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.docker).
  - 'Leaves these options to the Python module: C(kernel_memory).'
options:
  api_version:
    description: The version of the Engine API to speak. C(auto) takes the newest that both sides know. Unset, it is read from C(DOCKER_API_VERSION).
    type: str
    default: auto
    aliases:
      - docker_api_version
  auto_remove:
    description: Have Docker remove the container when it ends.
    type: bool
  blkio_weight:
    description: Its weight when disks are contended, from 10 to 1000.
    type: int
  ca_path:
    description: The authority that signed the daemon's certificate. Unset, C(ca.pem) in C($DOCKER_CERT_PATH).
    type: path
    aliases:
      - ca_cert
      - tls_ca_cert
      - cacert_path
  cap_drop:
    description: Capabilities to take away.
    type: list
    elements: str
  capabilities:
    description: Capabilities to add.
    type: list
    elements: str
  cgroup_parent:
    description: The cgroup to run under.
    type: str
  cgroupns_mode:
    description: The cgroup namespace. Needs API 1.41.
    type: str
    choices:
      - private
      - host
  cleanup:
    description: 'With C(detach: false), remove the container when it has ended.'
    type: bool
    default: false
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
    description: 'The command: a list, or text that is split as a shell would.'
    type: raw
  command_handling:
    description: C(compatibility) joins a list in C(command) or C(entrypoint) with spaces, and splits it again.
    type: str
    default: correct
    choices:
      - compatibility
      - correct
  comparisons:
    description: 'For an option, or C(*) for all: C(strict), C(ignore) or C(allow_more_present). Sets and mappings allow more by default, C(stop_timeout) is ignored, and the rest are strict.'
    type: dict
  container_default_behavior:
    description: C(compatibility) makes C(detach) default to true, C(memory) to 0, and C(auto_remove), C(init), C(interactive), C(paused), C(privileged), C(read_only) and C(tty) to false.
    type: str
    default: no_defaults
    choices:
      - compatibility
      - no_defaults
  cpu_period:
    description: The scheduler's period, in microseconds.
    type: int
  cpu_quota:
    description: Microseconds of CPU in each period.
    type: int
  cpu_shares:
    description: Its weight when CPUs are contended.
    type: int
  cpus:
    description: How many CPUs' worth of time it may use.
    type: float
  cpuset_cpus:
    description: The CPUs that it may use, such as C(0-2).
    type: str
  cpuset_mems:
    description: The memory nodes that it may use.
    type: str
  debug:
    description: Return C(actions) outside check mode too.
    type: bool
    default: false
  default_host_ip:
    description: The address for published ports that name none. Empty text leaves the choice to Docker.
    type: str
  detach:
    description: If false, wait for the container to end, return its output, and fail unless its status is 0.
    type: bool
  device_cgroup_rules:
    description: Rules such as C(c 10:229 rwm) for further devices to allow.
    type: list
    elements: str
  device_read_bps:
    description: Limits on the bytes read a second.
    type: list
    elements: dict
    suboptions:
      path:
        description: The device.
        type: str
        required: true
      rate:
        description: The most bytes read a second.
        type: str
        required: true
  device_read_iops:
    description: Limits on the reads a second.
    type: list
    elements: dict
    suboptions:
      path:
        description: The device.
        type: str
        required: true
      rate:
        description: The most reads a second.
        type: int
        required: true
  device_requests:
    description: Devices, such as GPUs, to ask a driver for.
    type: list
    elements: dict
    suboptions:
      capabilities:
        description: Lists of capabilities. A device must have all of one list.
        type: list
        elements: list
      count:
        description: How many. -1 is all.
        type: int
      device_ids:
        description: Which ones.
        type: list
        elements: str
      driver:
        description: The driver.
        type: str
      options:
        description: Options for the driver.
        type: dict
  device_write_bps:
    description: Limits on the bytes written a second.
    type: list
    elements: dict
    suboptions:
      path:
        description: The device.
        type: str
        required: true
      rate:
        description: The most bytes written a second.
        type: str
        required: true
  device_write_iops:
    description: Limits on the writes a second.
    type: list
    elements: dict
    suboptions:
      path:
        description: The device.
        type: str
        required: true
      rate:
        description: The most writes a second.
        type: int
        required: true
  devices:
    description: Devices to pass in, as C(HOST_PATH[:PATH][:PERMISSIONS]).
    type: list
    elements: str
  dns_opts:
    description: Options for the resolver.
    type: list
    elements: str
  dns_search_domains:
    description: Domains to search.
    type: list
    elements: str
  dns_servers:
    description: Name servers.
    type: list
    elements: str
  docker_host:
    description: 'The daemon''s address: C(unix://PATH), C(tcp://HOST:PORT) or C(ssh://[USER@]HOST[:PORT]). Unset, it is read from C(DOCKER_HOST).'
    type: str
    default: unix:///var/run/docker.sock
    aliases:
      - docker_url
  domainname:
    description: The domain name.
    type: str
  entrypoint:
    description: The program, and first arguments, that C(command) is given to.
    type: list
    elements: str
  env:
    description: Environment variables. Their values must be text.
    type: dict
  env_file:
    description: A file on the host of C(NAME=value) lines. C(env) wins over it.
    type: path
  etc_hosts:
    description: Addresses, by name, to add to C(/etc/hosts).
    type: dict
  exposed_ports:
    description: Ports to declare without publishing them.
    type: list
    elements: str
    aliases:
      - exposed
      - expose
  force_kill:
    description: Stop the container with C(kill_signal).
    type: bool
    default: false
    aliases:
      - forcekill
  groups:
    description: Further groups for the process.
    type: list
    elements: str
  healthcheck:
    description: How Docker tells that the container works.
    type: dict
    suboptions:
      interval:
        description: The time between checks, such as C(1m30s).
        type: str
      retries:
        description: How many failures in a row make it unhealthy.
        type: int
      start_interval:
        description: The time between checks during C(start_period). Needs API 1.44.
        type: str
      start_period:
        description: The time after the start in which failures do not count.
        type: str
      test:
        description: A shell command, or a list that begins with C(CMD), C(CMD-SHELL) or C(NONE). Unset, the check is turned off.
        type: raw
      test_cli_compatible:
        description: With no C(test), keep the image's.
        type: bool
        default: false
      timeout:
        description: The time that a check may take.
        type: str
  healthy_wait_timeout:
    description: 'Seconds that C(state: healthy) waits. 0 is no limit.'
    type: float
    default: 300
  hostname:
    description: The host name.
    type: str
  image:
    description: The image, by name or ID. Without it, a container that has to be replaced keeps its image and all that the task does not set.
    type: str
  image_comparison:
    description: Which image's variables, labels, ports and volumes the container is expected to have.
    type: str
    default: desired-image
    choices:
      - desired-image
      - current-image
  image_label_mismatch:
    description: What to do when C(labels) is strict and leaves out a label that comes with the image.
    type: str
    default: ignore
    choices:
      - ignore
      - fail
  image_name_mismatch:
    description: What to do when the container has the right image under another name.
    type: str
    default: recreate
    choices:
      - ignore
      - recreate
  init:
    description: Run Docker's small init as the first process.
    type: bool
  interactive:
    description: Keep standard input open.
    type: bool
  ipc_mode:
    description: 'The IPC namespace: C(private), C(shareable), C(host) or C(container:NAME).'
    type: str
  keep_volumes:
    description: Keep the anonymous volumes of a container that is removed.
    type: bool
    default: true
  kill_signal:
    description: The signal for C(force_kill). Unset, C(SIGKILL).
    type: str
  labels:
    description: Labels.
    type: dict
  links:
    description: Containers on the default bridge to link to, as C(NAME[:ALIAS]).
    type: list
    elements: str
  log_driver:
    description: Where the container's output goes.
    type: str
  log_options:
    description: Options for C(log_driver).
    type: dict
    aliases:
      - log_opt
  mac_address:
    description: The MAC address on the first network.
    type: str
  memory:
    description: The most memory, such as C(512M). 0 is no limit.
    type: str
  memory_reservation:
    description: The memory to be squeezed down to when the host runs short.
    type: str
  memory_swap:
    description: The most memory and swap together, or C(unlimited).
    type: str
  memory_swappiness:
    description: How readily to swap, from 0 to 100.
    type: int
  mounts:
    description: Mounts, spelt out.
    type: list
    elements: dict
    suboptions:
      consistency:
        description: How closely Docker Desktop keeps both sides in step.
        type: str
        choices:
          - default
          - consistent
          - cached
          - delegated
      create_mountpoint:
        description: For a bind, make C(source) if it is missing. Needs API 1.42.
        type: bool
      labels:
        description: For a volume, its labels.
        type: dict
      no_copy:
        description: For a volume, do not fill it from the image.
        type: bool
      non_recursive:
        description: For a bind, leave out the mounts below it.
        type: bool
      propagation:
        description: For a bind, how later mounts spread.
        type: str
        choices:
          - private
          - rprivate
          - shared
          - rshared
          - slave
          - rslave
      read_only:
        description: Refuse writes.
        type: bool
      read_only_force_recursive:
        description: For a bind, fail unless the mounts below it can be read-only. Needs API 1.44.
        type: bool
      read_only_non_recursive:
        description: For a bind, leave the mounts below it writable. Needs API 1.44.
        type: bool
      source:
        description: The volume's name, or the path on the host.
        type: str
      subpath:
        description: For a volume or an image, the folder in it to mount. Needs API 1.45.
        type: str
      target:
        description: The path in the container.
        type: str
        required: true
      tmpfs_mode:
        description: For a tmpfs, its mode in octal.
        type: str
      tmpfs_options:
        description: For a tmpfs, further mount options, each a mapping of one name to text or to null. Needs API 1.46.
        type: list
        elements: dict
      tmpfs_size:
        description: For a tmpfs, its size, such as C(64M).
        type: str
      type:
        description: The kind of mount. C(cluster) needs API 1.42, and C(image) 1.48.
        type: str
        default: volume
        choices:
          - bind
          - volume
          - tmpfs
          - npipe
          - cluster
          - image
      volume_driver:
        description: For a volume, its driver.
        type: str
      volume_options:
        description: For a volume, options for its driver.
        type: dict
  name:
    description: The container's name.
    type: str
    required: true
  network_mode:
    description: C(bridge), C(host), C(none), C(container:NAME), or a network's name.
    type: str
  networks:
    description: Networks to join. It leaves others only if its comparison is C(strict).
    type: list
    elements: dict
    suboptions:
      aliases:
        description: Further names for the container on this network.
        type: list
        elements: str
      driver_opts:
        description: Options for the network's driver.
        type: dict
      gw_priority:
        description: The network with the highest one is the default route. Needs API 1.48.
        type: int
      ipv4_address:
        description: A fixed IPv4 address.
        type: str
      ipv6_address:
        description: A fixed IPv6 address.
        type: str
      links:
        description: Containers to know by another name, as C(NAME:ALIAS).
        type: list
        elements: str
      mac_address:
        description: The interface's MAC address. Needs API 1.44.
        type: str
      name:
        description: The network's name.
        type: str
        required: true
  networks_cli_compatible:
    description: Use the first of C(networks) in place of the default bridge, as C(docker run --network) does.
    type: bool
    default: true
  oom_killer:
    description: If true, the kernel does not kill the container when it is out of memory.
    type: bool
  oom_score_adj:
    description: How likely it is to be killed for memory, from -1000 to 1000.
    type: int
  output_logs:
    description: 'With C(detach: false), copy the container''s output to the host''s system log.'
    type: bool
    default: false
  paused:
    description: Whether a started container should be paused.
    type: bool
  pid_mode:
    description: 'The PID namespace: C(host) or C(container:NAME).'
    type: str
  pids_limit:
    description: The most processes. -1 is no limit.
    type: int
  platform:
    description: The platform that the image must be built for, such as C(linux/arm64). Needs API 1.41.
    type: str
  privileged:
    description: Give the container all capabilities and devices.
    type: bool
  publish_all_ports:
    description: Publish each exposed port on a free port of the host.
    type: bool
  published_ports:
    description: Ports to publish, as C([[ADDRESS:]HOST_PORT:]PORT[/PROTOCOL]). A port may be a range.
    type: list
    elements: str
    aliases:
      - ports
  pull:
    description: 'When to pull the image: C(never), C(missing) (or false) or C(always) (or true). The credentials are those of C(docker login).'
    type: raw
    default: missing
  pull_check_mode_behavior:
    description: 'When check mode counts C(pull: always) as a change.'
    type: str
    default: image_not_present
    choices:
      - image_not_present
      - always
  read_only:
    description: Make the root file system read-only.
    type: bool
  recreate:
    description: Replace the container even if nothing differs.
    type: bool
    default: false
  removal_wait_timeout:
    description: Seconds to wait for a container that is being removed. Unset, C(timeout).
    type: float
  restart:
    description: Restart the container if it is running.
    type: bool
    default: false
  restart_policy:
    description: When Docker starts the container again.
    type: str
    choices:
      - "no"
      - on-failure
      - always
      - unless-stopped
  restart_retries:
    description: How often C(on-failure) tries.
    type: int
  runtime:
    description: The OCI runtime.
    type: str
  security_opts:
    description: Options such as C(seccomp=unconfined).
    type: list
    elements: str
  settle_time:
    description: Seconds for which a container must not fail after it is started. Under the Python module's name the default is C(0).
    type: float
    default: 0.5
  shm_size:
    description: The size of C(/dev/shm), such as C(1G).
    type: str
  state:
    description: C(present) neither starts nor stops it. C(healthy) is C(started), and waits for its health check if it has one.
    type: str
    default: started
    choices:
      - absent
      - present
      - healthy
      - started
      - stopped
  stop_signal:
    description: The signal that asks the container to stop.
    type: str
  stop_timeout:
    description: Seconds from the stop signal to the kill.
    type: int
  storage_opts:
    description: Options for the storage driver.
    type: dict
  sysctls:
    description: Kernel settings for the container's namespaces.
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
  tmpfs:
    description: Folders to keep in memory, as C(PATH[:OPTIONS]).
    type: list
    elements: str
  tty:
    description: Give the process a terminal.
    type: bool
  ulimits:
    description: Resource limits, as C(NAME:SOFT[:HARD]).
    type: list
    elements: str
  use_ssh_client:
    description: Asks for the C(ssh) program to reach an C(ssh://) address, which is how it is reached in any case.
    type: bool
    default: false
  user:
    description: 'The user to run as: C(USER) or C(USER:GROUP).'
    type: str
  userns_mode:
    description: C(host) opts out of the daemon's remapping of users.
    type: str
  uts:
    description: C(host) shares the host's name.
    type: str
  validate_certs:
    description: Encrypt a TCP connection and check the daemon's certificate. Unset, it is read from C(DOCKER_TLS_VERIFY).
    type: bool
    default: false
    aliases:
      - tls_verify
  volume_driver:
    description: The driver for volumes that the container brings about.
    type: str
  volumes:
    description: Mounts, as C(HOST_PATH:PATH[:MODES]), C(VOLUME:PATH[:MODES]), or C(PATH) for an anonymous volume.
    type: list
    elements: str
  volumes_from:
    description: Containers whose volumes to mount.
    type: list
    elements: str
  working_dir:
    description: The working directory.
    type: str
"""

EXAMPLES = r"""
- name: Run a web server, and wait until it is healthy
  gopack.core.docker_container:
    name: web
    image: nginx:1.27
    state: healthy
    published_ports: ["8080:80"]
    volumes: ["/srv/www:/usr/share/nginx/html:ro"]
    restart_policy: unless-stopped
    healthcheck:
      test: curl -f http://localhost/
      interval: 5s

- name: Run a job and keep its output
  gopack.core.docker_container:
    name: migrate
    image: app:2
    command: [app, migrate]
    detach: false
    cleanup: true
  register: migration
"""

RETURN = r"""
actions:
  description: The steps that the task takes.
  type: list
  returned: in check mode, or with `debug`
ansible_facts:
  description: The same again as C(docker_container), where older roles read it.
  type: dict
  returned: there is a container
container:
  description: 'What C(docker inspect) shows, or nothing if there is no container. With C(detach: false), C(Output) holds what it wrote.'
  type: dict
  returned: always
status:
  description: Its exit status.
  type: int
  returned: 'the container ran with `detach: false`'
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.docker_container, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
