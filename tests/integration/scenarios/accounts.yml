---
- module: ansible.builtin.group
  tasks:
    - {name: sc-group, gid: 8401}
    - {name: sc-group, gid: 8402}
    - {name: sc-group, state: absent}
  observe: getent group sc-group
  cleanup: groupdel sc-group

- module: ansible.builtin.user
  tasks:
    - {name: sc-user, uid: 8403, password_expire_max: 90}
    - {name: sc-user, shell: /bin/bash, groups: [users]}
    - {name: sc-user, state: absent, remove: true}
  observe: getent passwd sc-user; getent shadow sc-user; id sc-user; ls -A /home/sc-user
  cleanup: userdel -r sc-user

# No folder can be renamed from one mount to another, so the files are copied.
- name: move-home
  module: ansible.builtin.user
  setup: mkdir -p /var/tmp/sc-homes && mount --bind /var/tmp/sc-homes /var/tmp/sc-homes
  tasks:
    - {name: sc-mover, uid: 8404, home: /var/tmp/sc-homes/old, generate_ssh_key: true, ssh_key_type: ed25519}
    - {name: sc-mover, home: /var/tmp/sc-home, move_home: true}
  observe: getent passwd sc-mover; find /var/tmp -mindepth 1 -path '*sc-home*' -printf '%p %u %m\n' | sort
  cleanup: userdel sc-mover; umount /var/tmp/sc-homes; rm -rf /var/tmp/sc-home* /var/tmp/.sc-home*
  faults:
    only: true
    use: touch /var/tmp/sc-homes/old/kept
