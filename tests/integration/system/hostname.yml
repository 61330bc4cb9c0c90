---
module: ansible.builtin.hostname
cleanup: hostnamectl set-hostname lab; rm -rf /etc/machine-info /etc/conf.d/hostname
observe: hostname; cat /etc/hostname /etc/machine-info /etc/conf.d/hostname
cases:
  - {args: {name: lab}, does: ok}
  - {args: {name: sy.example}, does: changed, long: true}
  - {args: {name: sy, use: openrc}, setup: mkdir -p /etc/conf.d; printf '# mine\nhostname="old"\n' >/etc/conf.d/hostname, does: changed}
  - {args: {name: a-name-of-more-than-sixty-four-characters-which-the-kernel-cannot-hold}, does: failed, says: longer than 64}
