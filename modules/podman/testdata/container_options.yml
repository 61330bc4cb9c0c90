# Two values for each option of podman_container that becomes a flag. The unit test uses every row on argv.
# The lab test makes one real container for each `with` group, from the options that can stand together.
#   client: the flag only steers the podman program, so no value of it is a change
#   since: the first major version of Podman that has the flag
#   until: the last whose cgroup manager in the lab takes these values
#   argv: why the lab cannot run it
annotation: {values: [{a: x}, {a: X}]}
arch: {values: [amd64, arm64], argv: it makes Podman pull}
attach: {values: [[stdout], [stderr]], client: true, argv: it needs the foreground}
authfile: {values: [/tmp/gpo/auth.json, /tmp/gpo/auth2.json], client: true}
blkio_weight: {values: [300, 400], argv: it needs a cgroup controller}
blkio_weight_device: {values: [{/dev/sda: "300"}, {/dev/sda: "400"}], argv: it needs a block device}
cap_add: {values: [[NET_ADMIN], [NET_ADMIN, SYS_TIME]]}
cap_drop: {values: [[CHOWN], [FOWNER]]}
cgroup_conf: {values: [{memory.high: 1000000}, {memory.high: 2000000}]}
cgroup_parent: {values: [gpoa.slice, gpob.slice], until: 4}
cgroupns: {values: [host, private]}
cgroups: {values: [no-conmon, disabled], with: other}
chrootdirs: {values: [/a, /b]}
cidfile: {values: [/tmp/gpo/cid, /tmp/gpo/cid2]}
conmon_pidfile: {values: [/tmp/gpo/conmon, /tmp/gpo/conmon2]}
cpu_period: {values: [50000, 60000]}
cpu_quota: {values: [20000, 30000]}
cpu_rt_period: {values: [50000, 60000]}
cpu_rt_runtime: {values: [1000, 2000]}
cpu_shares: {values: [512, 256]}
cpus: {values: ["0.5", "1.5"], with: other}
cpuset_cpus: {values: ["0", 0-1]}
cpuset_mems: {values: ["0", 0-1]}
decryption_key: {values: [/a, /b], client: true}
detach_keys: {values: [ctrl-a, ctrl-b], client: true}
device: {values: [["/dev/null:/dev/a"], ["/dev/null:/dev/a:r"]]}
device_cgroup_rule: {values: ["c 42:* rwm", "c 43:* rwm"]}
device_read_bps: {values: [["/dev/sda:1mb"], ["/dev/sda:2mb"]], argv: it needs a block device}
device_read_iops: {values: [["/dev/sda:10"], ["/dev/sda:20"]], argv: it needs a block device}
device_write_bps: {values: [["/dev/sda:1mb"], ["/dev/sda:2mb"]], argv: it needs a block device}
device_write_iops: {values: [["/dev/sda:10"], ["/dev/sda:20"]], argv: it needs a block device}
dns: {values: [[10.41.0.1, 10.41.0.2], [10.41.0.2, 10.41.0.1]]}
dns_option: {values: ["ndots:2", "ndots:3"]}
dns_search: {values: [[a.test, b.test], [b.test, a.test]]}
entrypoint: {values: ['["/bin/sh", "-c"]', /bin/sh]}
env: {values: [{A: "a b,c='$(d)' é\n--x", N: 1}, {A: abc, N: 1}]}
env_file: {values: [[/tmp/gpo/entries], [/tmp/gpo/entries2]]}
env_host: {values: [true, false], with: other}
env_merge: {values: [{PATH: "${PATH}:/a"}, {PATH: "${PATH}:/b"}]}
etc_hosts: {values: [{db: 10.41.0.3}, {db: 10.41.0.4}]}
expose: {values: [["81"], [81/udp]]}
gidmap: {values: [["0:100000:5000"], ["0:100000:6000"]], with: mapped}
gpus: {values: [all, "0"], argv: it needs a GPU}
group_add: {values: [["10"], ["11"]]}
group_entry: {values: ["a:x:$GID:", "b:x:$GID:"], since: 5}
health_startup_cmd: {values: ["true", "false"], since: 5}
health_startup_interval: {values: [5s, 6s], since: 5}
health_startup_retries: {values: [1, 2], since: 5}
health_startup_success: {values: [1, 2], since: 5}
health_startup_timeout: {values: [5s, 6s], since: 5}
healthcheck: {values: [test -e /a, test -e /A]}
healthcheck_failure_action: {values: [kill, stop]}
healthcheck_interval: {values: [1m, disable]}
healthcheck_retries: {values: [5, 6]}
healthcheck_start_period: {values: [5s, 6s]}
healthcheck_timeout: {values: [5s, 6s]}
hooks_dir: {values: [[/tmp/gpo/hooks], [/tmp/gpo/hooks2]]}
hostname: {values: [one, One]}
hostuser: {values: [core, root]}
http_proxy: {values: [false, true]}
image_volume: {values: [tmpfs, ignore]}
init: {values: [true, false]}
init_ctr: {values: [once, always], with: member}
init_path: {values: [/usr/bin/catatonit, /bin/true]}
interactive: {values: [true, false]}
ip: {values: [10.41.1.5, 10.41.1.6]}
ip6: {values: ["fd41::5", "fd41::6"]}
ipc: {values: [host, none], with: other}
kernel_memory: {values: [64m, 128m]}
label: {values: [{a: x y}, {a: x Y}]}
label_file: {values: [/tmp/gpo/entries, /tmp/gpo/entries2]}
log_driver: {values: [none, k8s-file], with: other}
log_level: {values: [error, info], client: true}
log_opt: {values: [{max_size: 1mb, tag: a}, {max_size: 2mb, tag: a}]}
mac_address: {values: ["02:41:00:00:00:01", "02:41:00:00:00:02"]}
memory: {values: [64m, 128m]}
memory_reservation: {values: [32m, 16m]}
memory_swap: {values: [256m, "-1"]}
memory_swappiness: {values: [0, 10]}
mount: {values: [["type=tmpfs,target=/m"], ["type=tmpfs,target=/m,ro"]]}
network: {values: [[gpo-net], ["gpo-net:alias=x"]]}
network_aliases: {values: [[a], [a, b]]}
no_healthcheck: {values: [true, false], with: other}
no_hosts: {values: [true, false], with: other}
oom_kill_disable: {values: [true, false], with: other}
oom_score_adj: {values: [100, 200]}
os: {values: [linux, freebsd], argv: it makes Podman pull}
passwd: {values: [false, true], with: running}
passwd_entry: {values: ["a:x:$UID:$GID::/:/bin/sh", "b:x:$UID:$GID::/:/bin/sh"]}
personality: {values: [LINUX32, LINUX]}
pid: {values: [host, private], with: other}
pid_file: {values: [/tmp/gpo/pid, /tmp/gpo/pid2]}
pids_limit: {values: ["100", "200"]}
platform: {values: [linux/amd64, linux/arm64], argv: it makes Podman pull}
pod: {values: [gpo-pod, other], with: member}
pod_id_file: {values: [/tmp/gpo/pod-id, /tmp/gpo/pod-id2], with: member-by-file}
preserve_fd: {values: [["3"], ["4"]], argv: a task has no descriptors to pass on}
preserve_fds: {values: ["1", "2"], argv: a task has no descriptors to pass on}
privileged: {values: [true, false], with: other}
publish: {values: [["8150:80"], ["8150:80/udp"]]}
publish_all: {values: [true, false]}
pull: {values: [never, missing], client: true}
rdt_class: {values: [a, b], argv: it needs Intel RDT}
read_only: {values: [true, false]}
read_only_tmpfs: {values: [false, true]}
requires: {values: [[gpo-base], [other]], with: other}
restart_policy: {values: [always, "on-failure:2"]}
retry: {values: [1, 2], client: true, since: 5}
retry_delay: {values: [1s, 2s], client: true, since: 5}
rm: {values: [true, false], with: other}
rmi: {values: [true, false], argv: it would remove the lab's image}
rootfs: {values: [true, false], with: rootfs}
sdnotify: {values: [ignore, conmon]}
seccomp_policy: {values: [image, default], argv: it needs an image with a profile}
secrets: {values: [[gpo-secret], ["gpo-secret,type=env"]]}
security_opt: {values: [[no-new-privileges], [seccomp=unconfined]]}
shm_size: {values: [1g, 1025m]}
shm_size_systemd: {values: [8m, 16m], since: 5}
sig_proxy: {values: [false, true], client: true}
stop_signal: {values: [9, 2]}
stop_timeout: {values: [0, 1]}
subgidname: {values: [core, other], with: subordinate}
subuidname: {values: [core, other], with: subordinate}
sysctl: {values: [{net.ipv4.ip_forward: 1}, {net.ipv4.ip_forward: 0}]}
systemd: {values: [always, "false"], with: other}
timeout: {values: [100, 200]}
timezone: {values: [local, UTC]}
tls_verify: {values: [false, true], client: true}
tmpfs: {values: [{/t: "rw,size=1m"}, {/t: "rw,size=2m"}]}
tty: {values: [true, false]}
uidmap: {values: [["0:100000:5000"], ["0:100000:6000"]], with: mapped}
ulimit: {values: [["nofile=1000:2000"], [nofile=1000]]}
umask: {values: ["0027", "0077"]}
unsetenv: {values: [[TERM], [container]]}
unsetenv_all: {values: [true, false], with: other}
user: {values: ["1000", "1000:1000"]}
userns: {values: [host, auto], with: other}
uts: {values: [host, private], with: other}
variant: {values: [v7, v8], argv: it makes Podman pull}
volume: {values: [["/tmp/gpo:/v"], ["/tmp/gpo:/v:ro"]]}
volumes_from: {values: [[gpo-base], ["gpo-base:ro"]]}
workdir: {values: [/tmp, /bin]}
