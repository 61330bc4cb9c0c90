---
module: ansible.posix.mount
cleanup: umount -q old new/deep 'a b' 'a b'
setup: mkdir old data; printf '# mine\n/swap1 none swap sw 0 0\ntmpfs\t%s\ttmpfs\tsize=1m 0 0\n' $W/old >fstab
observe: cat fstab fstab.*; find . -type d | sort; findmnt -rno TARGET,FSTYPE,OPTIONS | grep $W
ignore: [diff]
cases:
  - {args: &new {fstab: $W/fstab, path: $W/new/deep, src: tmpfs, fstype: tmpfs, opts: size=1m, state: mounted}, does: changed}
  - {args: {<<: *new, path: $W/a b, src: $W/data, fstype: none, opts: bind}, does: changed, excused: [again.changed]}
  - {args: {<<: *new, state: present, boot: false, passno: "2", backup: true}, does: changed}
  - {args: &old {<<: *new, path: $W/old}, does: changed}
  - {args: *old, setup: &mount mount -T fstab $W/old, does: ok}
  - {args: {<<: *old, opts: "size=2m,noexec"}, setup: *mount, does: changed}
  - {args: {fstab: $W/fstab, path: $W/old, state: absent}, setup: *mount, does: changed}
  - {args: {fstab: $W/fstab, path: $W/old, state: absent_from_fstab}, setup: *mount, does: changed}
  - {args: {fstab: $W/fstab, path: $W/old, state: unmounted}, setup: *mount, does: changed}
  - {args: {fstab: $W/fstab, path: $W/old, state: remounted, opts: ro}, setup: *mount, does: changed, always: true}
  - {args: {fstab: $W/fstab, path: none, src: /swap2, fstype: swap, opts: sw, state: present}, does: changed}
  - {args: {<<: *new, state: ephemeral}, does: changed, excused: [again.changed]}
  - {args: {<<: *old, state: ephemeral, opts: ro}, setup: *mount, does: changed, excused: [again.changed]}
  - {args: {<<: *old, state: ephemeral, src: other}, setup: *mount, does: failed, says: already mounted with a different source}
  - {args: {<<: *new, opts: nonsense}, does: failed, says: Error mounting}
  # Python leaves the file system unmounted.
  - {args: {<<: *old, opts: nonsense}, setup: *mount, does: failed, says: Error mounting, excused: [state]}
