---
- name: Create the instances
  ansible.builtin.import_playbook: gopack.core.molecule_create
