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
