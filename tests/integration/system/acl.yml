---
module: ansible.posix.acl
setup: mkdir d; touch d/f; setfacl -m u:nobody:r d/f
observe: getfacl -R d
ignore: [diff]
cases:
  - {args: {path: $W/d/f}, does: ok}
  - {args: {path: $W/d/f, entry: "user:nobody:r", state: present}, does: ok}
  - {args: {path: $W/d, etype: user, entity: core, permissions: rwX, recursive: true, state: present}, does: changed}
  - {args: {path: $W/d, entry: "default:g:users:rw", recalculate_mask: mask, state: present}, does: changed}
  - {args: {path: $W/d/f, etype: user, entity: nobody, state: absent}, does: changed}
  - {args: {path: $W/d/f, entry: "user:nobody-here:r", state: present}, does: failed}
  - {args: {path: $W/none}, does: failed, says: Path not found or not accessible}
