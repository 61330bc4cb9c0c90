---
- name: Keep iptables-persistent from saving the rules that it finds
  ansible.builtin.debconf:
    name: iptables-persistent
    question: iptables-persistent/autosave_{{ item }}
    vtype: boolean
    value: false
  loop: [v4, v6]

- name: Install the system's tools
  ansible.builtin.apt:
    name: [ca-certificates, cron, iptables, iptables-persistent, locales, sudo, tzdata]
    install_recommends: false
    cache_valid_time: 3600

- name: Add the repository of nginx, with its key
  ansible.builtin.deb822_repository:
    name: nginx
    uris: "{{ web_server_repository }}"
    suites: "{{ ansible_facts.distribution_release }}"
    components: nginx
    signed_by: "{{ web_server_repository_key }}"
  notify: Update the package lists

- name: Fetch the new repository's list now
  ansible.builtin.meta: flush_handlers

- name: Install nginx
  ansible.builtin.package:
    name: nginx
