---
module: ansible.posix.authorized_key
once: useradd -d $W/home sy-keys
finally: userdel sy-keys
setup: |
  mkdir -p home/.ssh; chown sy-keys home
  printf '%s\n' '# mine' '' 'ssh-ed25519 ONE first key' 'no-pty,command="a b" ssh-rsa TWO two' 'rubbish' >home/.ssh/authorized_keys
observe: find . -printf '%p %m %u %g %l\n' | sort; find . -type f | sort | xargs -r cat
cases:
  - {args: &key {user: sy-keys, key: ssh-ed25519 NEW me@there}, does: changed}
  - {args: *key, setup: rm -r home/.ssh, does: changed}
  - {args: *key, setup: chown -R sy-keys home, user: sy-keys, does: changed}
  - {args: {<<: *key, key: "ssh-ed25519  ONE first  key\n"}, does: ok}
  - {args: {<<: *key, key: ssh-rsa TWO two, key_options: 'command="a b",no-pty'}, does: ok}
  - {args: {<<: *key, key: ssh-ed25519 ONE, key_options: 'from="10.0.0.1,10.0.0.2"', comment: other}, does: changed}
  - {args: {<<: *key, key: "# two\nssh-rsa A\r\n\nssh-ed25519 ONE first key", exclusive: true}, does: changed}
  - {args: {<<: *key, key: ssh-rsa TWO, state: absent}, does: changed}
  - {args: {<<: *key, state: absent}, setup: rm -r home/.ssh, does: ok}
  - {args: {<<: *key, path: $W/keys/all/sy, manage_dir: false}, does: changed}
  - {args: {<<: *key, key: "file://$W/list"}, setup: printf 'ssh-rsa A a\nssh-rsa B b' >list, does: changed}
  - {args: {<<: *key, follow: true}, setup: mv home/.ssh/authorized_keys real; ln -s $W/real home/.ssh/authorized_keys, does: changed}
  - {args: {<<: *key, key: "ssh-rsa GOOD\nnot a key"}, does: failed, says: "invalid key specified: not a key"}
  - {args: {<<: *key, key: "file://$W/none"}, does: failed, says: Path to a key file not found}
  - {args: {<<: *key, user: nobody-here}, does: failed, says: Failed to lookup user nobody-here}
