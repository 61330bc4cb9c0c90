---
# Only net.* belongs to the lab. Every other parameter is shared with the machine outside.
module: ansible.posix.sysctl
cleanup: sysctl -q net.ipv4.tcp_fin_timeout=60 net.ipv4.ip_local_port_range='32768 60999' net.ipv4.tcp_sack=1
setup: printf '# mine\n\nnet.ipv4.tcp_sack=1\n' >s.conf
observe: ls -A; stat -c '%n %a' *; cat *.conf; sysctl net.ipv4.{tcp_fin_timeout,ip_local_port_range,tcp_sack}
ignore: [diff]
cases:
  - {args: &timeout {name: net.ipv4.tcp_fin_timeout, value: 30, sysctl_file: $W/s.conf}, does: changed}
  - {args: {<<: *timeout, sysctl_file: $W/new.conf}, does: changed}
  - {args: {<<: *timeout, reload: false}, does: changed}
  - {args: {<<: *timeout, reload: false, sysctl_set: true}, does: changed}
  - {args: *timeout, setup: echo net.ipv4.tcp_fin_timeout = 30 >>s.conf, does: changed}
  - {args: {<<: *timeout, reload: false}, setup: echo net.ipv4.tcp_fin_timeout = 30 >>s.conf, does: ok}
  - {args: *timeout, setup: "printf 'net.ipv4.tcp_fin_timeout=%s\\n' 30 40 >>s.conf", does: changed}
  - {args: *timeout, setup: mv s.conf real.conf; ln -s real.conf s.conf, does: changed}
  - {args: {<<: *timeout, name: net.ipv4.tcp_sack, value: false}, does: changed}
  - {args: {<<: *timeout, name: net.ipv4.tcp_sack, value: "yes"}, does: ok}
  - {args: {<<: *timeout, name: net.ipv4.ip_local_port_range, value: 20000 30001}, does: changed}
  - {args: {name: net.ipv4.tcp_sack, state: absent, sysctl_file: $W/s.conf}, does: changed}
  - {args: {name: net.none, state: absent, sysctl_file: $W/none.conf}, does: ok}
  - {args: {<<: *timeout, name: net.none, ignoreerrors: true}, does: changed, excused: [again.changed]}
  - {args: {<<: *timeout, name: net.none}, does: failed, says: Failed to reload sysctl, excused: [state]}
  - {args: {<<: *timeout, value: soon, sysctl_set: true}, does: failed, says: setting net.ipv4.tcp_fin_timeout failed}
  - {args: *timeout, setup: echo net.none=1 >>s.conf, does: failed, says: Failed to reload sysctl,
     excused: [state, again.changed]}
  - {args: {<<: *timeout, value: ""}, does: failed, says: value cannot be blank}
