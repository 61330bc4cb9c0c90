---
- name: Make gopack the interpreter
  hosts: "{{ gopack_hosts | default('all') }}"
  gather_facts: false
  # add_host does not work under the free strategy, which ansible.cfg may have chosen.
  strategy: ansible.builtin.linear
  # Ansible does not go on to the next playbook once any host has failed or was unreachable.
  ignore_unreachable: "{{ not gopack_required | default(false) | bool }}"
  ignore_errors: "{{ not gopack_required | default(false) | bool }}"
  vars_files:
    - "{{ lookup('gopack.core.playbook_variables') }}"
  tasks:
    - name: Bootstrap
      ansible.builtin.import_role:
        name: gopack.core.bootstrap
        # That would be one more task for every host in every run, and the role checks its variables itself.
        rolespec_validate: false
