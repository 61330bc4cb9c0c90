---
# The lab has no SELinux. Plain files stand in for the kernel's, a script for setsebool, and selinux.py for the Python binding.
module: ansible.posix.seboolean
once: mount -t tmpfs none /sys/fs/selinux
setup: |
  mkdir -p bin /sys/fs/selinux/booleans; printf 1 >/sys/fs/selinux/enforce; printf '0 0' >/sys/fs/selinux/booleans/web
  printf '#!/bin/sh\nprintf "$2 $2" >/sys/fs/selinux/booleans/$1' >bin/setsebool; chmod +x bin/setsebool
observe: cat /sys/fs/selinux/booleans/*
ignore: [diff]
cases:
  - {args: {name: web, state: true}, does: changed}
  - {args: {name: web, state: false}, does: ok}
  - {args: {name: none, state: true}, does: failed}
  - {args: {name: web, state: true}, setup: rm /sys/fs/selinux/enforce, does: failed, says: SELinux is disabled on this host.}
  - {args: {name: web, state: true, ignore_selinux_state: true}, setup: rm /sys/fs/selinux/enforce, does: ok}
