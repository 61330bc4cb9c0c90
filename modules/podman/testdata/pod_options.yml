# Two values for each option of podman_pod that becomes a flag. container_options.yml explains the keys.
add_host: {values: [["db:10.41.0.3"], ["db:10.41.0.4"]]}
blkio_weight: {values: ["300", "400"], argv: it needs a cgroup controller}
blkio_weight_device: {values: [["/dev/sda:300"], ["/dev/sda:400"]], argv: it needs a block device}
cgroup_parent: {values: [gpoa.slice, gpob.slice], with: other, until: 4}
cpu_shares: {values: ["512", "256"], argv: a pod's cgroup needs the controller at once}
cpus: {values: ["0.5", "1"], argv: a pod's cgroup needs the controller at once}
cpuset_cpus: {values: ["0", 0-1], argv: a pod's cgroup needs the controller at once}
cpuset_mems: {values: ["0", 0-1], argv: a pod's cgroup needs the controller at once}
device: {values: [["/dev/null:/dev/a"], ["/dev/null:/dev/b"]]}
device_read_bps: {values: [["/dev/sda:1mb"], ["/dev/sda:2mb"]], argv: it needs a block device}
device_write_bps: {values: [["/dev/sda:1mb"], ["/dev/sda:2mb"]], argv: it needs a block device}
dns: {values: [[10.41.0.1, 10.41.0.2], [10.41.0.2, 10.41.0.1]]}
dns_opt: {values: [["ndots:2"], ["ndots:3"]]}
dns_search: {values: [[a.test], [b.test]]}
exit_policy: {values: [stop, continue]}
gidmap: {values: [["0:100000:5000"], ["0:100000:6000"]], with: mapped}
gpus: {values: [all, "0"], argv: it needs a GPU}
hostname: {values: [one, One]}
infra: {values: [false, true], with: bare}
infra_command: {values: [/bin/sh, /bin/ash]}
infra_conmon_pidfile: {values: [/tmp/gpo/infra, /tmp/gpo/infra2]}
infra_image: {values: [localhost/bb, localhost/deb]}
infra_name: {values: [gpo-infra, gpo-infra2]}
ip: {values: [10.41.1.7, 10.41.1.8]}
ip6: {values: ["fd41::7", "fd41::8"]}
label: {values: [{a: x y}, {a: x Y}]}
label_file: {values: [/tmp/gpo/entries, /tmp/gpo/entries2]}
mac_address: {values: ["02:41:00:00:00:03", "02:41:00:00:00:04"]}
memory: {values: [64m, 128m], argv: a pod's cgroup needs the controller at once}
memory_swap: {values: [256m, 512m], argv: a pod's cgroup needs the controller at once}
network: {values: [[gpo-net], ["gpo-net:alias=x"]]}
network_alias: {values: [[a], [a, b]]}
no_hosts: {values: [true, false], with: other}
pid: {values: [host, private], with: other}
pod_id_file: {values: [/tmp/gpo/new-pod-id, /tmp/gpo/new-pod-id2]}
publish: {values: [["8151:80"], ["8152:80"]]}
restart_policy: {values: [always, on-failure], since: 5}
security_opt: {values: [[no-new-privileges], [seccomp=unconfined]]}
share: {values: ["net,uts", net], with: other}
share_parent: {values: [false, true], with: other}
shm_size: {values: [1g, 2g]}
shm_size_systemd: {values: [8m, 16m], since: 5}
subgidname: {values: [core, other], with: subordinate}
subuidname: {values: [core, other], with: subordinate}
sysctl: {values: [{net.ipv4.ip_forward: 1}, {net.ipv4.ip_forward: 0}]}
uidmap: {values: [["0:100000:5000"], ["0:100000:6000"]], with: mapped}
userns: {values: [host, auto], with: other}
uts: {values: [host, private], with: other}
volume: {values: [["/tmp/gpo:/v"], ["/tmp/gpo:/v:ro"]]}
volumes_from: {values: [[gpo-base], ["gpo-base:ro"]]}
