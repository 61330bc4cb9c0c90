---
# A scenario's destroy.yml imports this. It needs nothing from create, which may have failed half-way.
- name: Read the scenario
  hosts: localhost
  gather_facts: false
  vars_files: vars/molecule.yml
  tasks:
    - name: List the instances and their engines' hosts
      ansible.builtin.import_tasks: tasks/molecule_platforms.yml

- name: Destroy the instances
  hosts: gopack_molecule
  gather_facts: false
  become: false
  vars_files: vars/molecule.yml
  tasks:
    - name: Find out whose the name is
      ansible.builtin.include_tasks: tasks/molecule_owner.yml

    - name: Remove the instance, if this scenario created it
      when: instance_is_ours
      delegate_to: "{{ instance_engine_host }}"
      module_defaults:
        gopack.core.podman_container: "{{ instance_address }}"
        gopack.core.docker_container: "{{ instance_address }}"
        gopack.core.lxd_container: "{{ instance_address }}"
      block:
        - name: Remove it from Podman
          gopack.core.podman_container:
            name: "{{ inventory_hostname }}"
            state: absent
            delete_time: 0
            delete_volumes: true
          when: instance_engine == 'podman'

        - name: Remove it from Docker
          gopack.core.docker_container:
            name: "{{ inventory_hostname }}"
            state: absent
            force_kill: true
            keep_volumes: false
          when: instance_engine == 'docker'

        - name: Remove it from LXD
          gopack.core.lxd_container:
            name: "{{ inventory_hostname }}"
            state: absent
            force_stop: true
          when: instance_engine == 'lxd'
