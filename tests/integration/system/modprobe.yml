---
# The kernel is shared with the machine outside, so a script stands in for modprobe, and plain files for /proc.
module: community.general.modprobe
once: |
  mkdir -p /etc/modules-load.d /etc/modprobe.d /lib/modules
  for folder in /etc/modules-load.d /etc/modprobe.d /lib/modules /proc; do mount -t tmpfs none $folder; done
  mkdir -p /proc/sys/kernel /lib/modules/$(uname -r); uname -r >/proc/sys/kernel/osrelease
  echo kernel/fs/inside.ko >/lib/modules/$(uname -r)/modules.builtin
cleanup: rm -f /etc/modules-load.d/* /etc/modprobe.d/*
setup: |
  echo 'old_one 1 0' >/proc/modules; mkdir bin
  cat >bin/modprobe <<'SCRIPT'
  #!/bin/sh
  case " $* " in
    *" none "*) echo "modprobe: FATAL: Module none not found" >&2; exit 1 ;;
    *" -n "*) ;;
    " -r "*) : >/proc/modules ;;
    *) echo "$* 0" >>/proc/modules ;;
  esac
  SCRIPT
  chmod +x bin/modprobe
observe: grep -r . /proc/modules /etc/modules-load.d /etc/modprobe.d | sort
ignore: [diff]
cases:
  - {args: {name: new, params: a=1 b=2, persistent: present}, does: changed}
  - {args: {name: old-one}, does: ok}
  - {args: {name: inside}, does: ok}
  - {args: {name: old_one, params: a=2, persistent: present}, setup: echo options old_one a=1 >/etc/modprobe.d/x.conf, does: changed}
  - {args: {name: old_one, state: absent, persistent: absent}, does: changed,
     setup: printf '# mine\nold_one\nother\n' >/etc/modules-load.d/x.conf; echo options old_one a=1 >/etc/modprobe.d/x.conf}
  - {args: {name: none}, does: failed, says: Module none not found}
