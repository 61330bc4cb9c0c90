---
- name: Update the package lists
  ansible.builtin.apt:
    update_cache: true

- name: Reload sshd
  ansible.builtin.service:
    name: ssh
    state: reloaded

- name: Reload nginx
  ansible.builtin.service:
    name: nginx
    state: reloaded

- name: Save the firewall's rules
  ansible.builtin.command: netfilter-persistent save
  changed_when: true
