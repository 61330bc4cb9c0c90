---
# A scenario's create.yml imports this. See docs/guides/molecule.md.
- name: Read the scenario
  hosts: localhost
  gather_facts: false
  vars_files: vars/molecule.yml
  tasks:
    - name: List the instances and their engines' hosts
      ansible.builtin.import_tasks: tasks/molecule_platforms.yml

- name: Create the instances
  hosts: gopack_molecule
  gather_facts: false
  become: false
  any_errors_fatal: true
  vars_files: vars/molecule.yml
  tasks:
    - name: Check the platform's keys
      ansible.builtin.assert:
        that:
          - "'state' not in instance_platform"
          - instance_platform.image | default(instance_platform.source) | default('') | length > 0
        fail_msg: The platform {{ inventory_hostname }} must have an image, and no state.
        quiet: true

    - name: Find out whose the name is
      ansible.builtin.include_tasks: tasks/molecule_owner.yml

    - name: Refuse a name that is taken
      ansible.builtin.fail:
        msg: >-
          The name {{ inventory_hostname }} is taken: {{ instance_platform.engine }} has a container of that name
          which this scenario did not create. Remove it, or rename the platform.
      when: instance_exists and not instance_is_ours

    - name: Start the instance
      delegate_to: "{{ instance_engine_host }}"
      # As defaults, because Ansible warns of a task whose arguments are one template.
      module_defaults:
        gopack.core.podman_container: "{{ instance_options }}"
        gopack.core.docker_container: "{{ instance_options }}"
        gopack.core.lxd_container: "{{ instance_options }}"
      block:
        - name: Start it with Podman
          gopack.core.podman_container:
            name: "{{ inventory_hostname }}"
          when: instance_engine == 'podman'

        - name: Start it with Docker
          gopack.core.docker_container:
            name: "{{ inventory_hostname }}"
          when: instance_engine == 'docker'

        - name: Start it with LXD
          gopack.core.lxd_container:
            name: "{{ inventory_hostname }}"
          when: instance_engine == 'lxd'

    - name: Wait for systemd, where it is the init
      ansible.builtin.raw: sh -c {{ lookup('ansible.builtin.file', 'wait_for_systemd.sh') | quote }}
      changed_when: false

    # A file, because molecule's instance_config cannot carry a connection's own variables.
    - name: Tell the scenario's other playbooks how to reach the instance
      ansible.builtin.copy:
        content: "{{ {'all': {'hosts': {inventory_hostname: instance_variables}}} | to_nice_json }}"
        dest: "{{ instance_inventory }}"
        mode: "0600"
      vars:
        instance_variables: "{{ hostvars[inventory_hostname].gopack_molecule_connection }}"
      delegate_to: localhost
