---
# Takes a fresh Debian host to a hardened web server, with the usual module names. The host needs no Python.
# It turns off SSH logins by password, and closes every port but SSH's and 80.
# It needs ansible-core 2.15 or later. Run it from this folder, whose ansible.cfg has the one line:
#
#   ansible-playbook -i INVENTORY web-server.yml
#
# roles/web_server/defaults/main.yml has the settings.
- name: Set up a hardened web server
  hosts: all
  become: "{{ ansible_user | default('') != 'root' }}"
  roles:
    - web_server
