---
module: ansible.builtin.known_hosts
setup: |
  printf '%s\n' '# mine' 'a.example ssh-ed25519 AAAA' 'a.example ssh-rsa BBBB note' '[b.example]:22022,b.example ssh-rsa CCCC' \
    '@cert-authority a.example ssh-rsa DDDD' >hosts
  echo h.example ssh-rsa EEEE >hashed; ssh-keygen -qHf hashed; cat hashed >>hosts; rm hashed*
# Hashes have a random salt, so ssh-keygen is asked what they stand for.
observe: stat -c %a hosts new; sed 's/^|[^ ]*/HASH/' hosts new; for h in c h; do ssh-keygen -F $h.example -f hosts | grep -c ssh-; done
ignore: [diff, size]
# In check mode, Python returns only `changed`.
excused: ["check.[!c]*"]
cases:
  - {args: &new {path: $W/hosts, name: C.example, key: c.example ssh-ed25519 FFFF}, does: changed}
  - {args: {<<: *new, path: $W/new}, does: changed}
  - {args: {<<: *new, hash_host: true}, does: changed}
  - {args: {<<: *new, key: "c.example ssh-ed25519 FFFF\nc.example ssh-rsa GGGG\n"}, does: changed}
  - {args: {<<: *new, name: a.example, key: a.example ssh-rsa BBBB}, does: ok}
  - {args: {<<: *new, name: a.example, key: a.example ssh-rsa FFFF}, does: changed}
  - {args: {<<: *new, name: h.example, key: h.example ssh-rsa EEEE, hash_host: true}, does: ok}
  - {args: {<<: *new, name: a.example, key: a.example ssh-ed25519 AAAA, state: absent}, does: changed}
  - {args: {path: $W/hosts, name: "[b.example]:22022", state: absent}, does: changed}
  - {args: {path: $W/hosts, name: h.example, state: absent}, does: changed}
  - {args: {<<: *new, name: other.example}, does: failed, says: Host parameter does not match}
  - {args: {<<: *new, key: c.example}, does: failed, says: Host parameter does not match}
  - {args: {path: $W/hosts, name: c.example}, does: failed, says: No key specified when adding a host}
