---
- name: Check that each platform names an engine
  ansible.builtin.assert:
    that:
      - molecule_yml.platforms | default([]) | length > 0
      - unknown | length == 0
    fail_msg: >-
      molecule.yml must list platforms, each with an engine of podman, docker, lxd or incus.
      Those without: {{ unknown | join(', ') or 'there are no platforms' }}.
    quiet: true
  vars:
    known: "{{ molecule_yml.platforms | default([]) | selectattr('engine', 'defined') | selectattr('engine', 'in', gopack_molecule_reach) }}"
    unknown: "{{ molecule_yml.platforms | default([]) | reject('in', known) | map(attribute='name') | list }}"

- name: List the instances
  ansible.builtin.add_host:
    name: "{{ item.name }}"
    groups: gopack_molecule
    gopack_molecule_connection: "{{ connection_variables }}"
  module_defaults:
    ansible.builtin.add_host: "{{ connection_variables }}"
  vars:
    reach: "{{ gopack_molecule_reach[item.engine] }}"
    given: "{{ reach | select('in', item) | list }}"
    ssh_host: >-
      {{ item.gopack_ssh_host
         | default(hostvars[item.name].gopack_ssh_host | default(''), true)
         | default(lookup('ansible.builtin.env', 'GOPACK_SSH_HOST'), true) }}
    connection_variables: >-
      {{ dict(given | map('extract', reach) | zip(given | map('extract', item)))
         | combine({'ansible_connection': 'gopack.core.' ~ item.engine, 'gopack_ssh_host': ssh_host}) }}
  loop: "{{ molecule_yml.platforms }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false

- name: List the hosts of engines that are reached by SSH
  ansible.builtin.add_host:
    name: "{{ item }}.engine"
    ansible_connection: ssh
    ansible_user: "{{ address.username or omit }}"
    ansible_host: "{{ address.hostname }}"
    ansible_port: "{{ address.port or omit }}"
  vars:
    address: "{{ ('ssh://' ~ hostvars[item].gopack_molecule_connection.gopack_ssh_host) | urlsplit }}"
  loop: "{{ groups.gopack_molecule }}"
  when: hostvars[item].gopack_molecule_connection.gopack_ssh_host | length > 0
  changed_when: false
