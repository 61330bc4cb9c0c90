---
# The lab has no SELinux. Plain files stand in for the kernel's, and selinux.py for the Python binding.
module: ansible.posix.selinux
once: mkdir -p /etc/selinux; mount -t tmpfs none /etc/selinux; mount -t tmpfs none /sys/fs/selinux
setup: |
  mkdir -p bin /etc/selinux/{targeted,mls}/policy; printf 1 >/sys/fs/selinux/enforce; echo 'args="ro quiet"' >entries
  printf '# SELINUX= is the mode\nSELINUX=enforcing\nSELINUXTYPE=targeted\n' >/etc/selinux/config
  printf '#!/bin/sh\n[ $1 = --info=ALL ] && exec cat %s\necho "args=\\"$*\\"" >%s' $W/entries $W/entries >bin/grubby; chmod +x bin/grubby
observe: cat /etc/selinux/config /sys/fs/selinux/enforce entries
ignore: [diff]
cases:
  - {args: {policy: targeted, state: enforcing}, does: ok}
  - {args: {policy: targeted, state: permissive}, does: changed}
  - {args: {state: disabled, update_kernel_param: true}, does: changed}
  - {args: {policy: mls, state: permissive}, setup: rm /sys/fs/selinux/enforce, does: changed, excused: [check.*]}
  - {args: {policy: none, state: enforcing}, does: failed, says: Policy none does not exist}
  - {args: {state: enforcing}, does: failed, says: Policy is required}
