---
- name: Install the packages
  ansible.builtin.import_tasks: packages.yml

- name: Set up the system
  ansible.builtin.import_tasks: system.yml

- name: Let the administrators in, and nobody else
  ansible.builtin.import_tasks: access.yml

- name: Serve the site
  ansible.builtin.import_tasks: site.yml
