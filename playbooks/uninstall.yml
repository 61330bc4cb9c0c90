---
- name: Remove what gopack has put on the hosts
  hosts: "{{ gopack_hosts | default('all') }}"
  gather_facts: false
  vars_files:
    - "{{ lookup('gopack.core.playbook_variables') }}"
  vars:
    # A resident process would upload the binary again.
    gopack_serve_modules: false
  tasks:
    - name: Remove it
      gopack.core.uninstall:
        own_only: "{{ not gopack_become | default(true) | bool }}"
      vars:
        ansible_become: false
      register: gopack_uninstall

    - name: Become root to remove it
      gopack.core.uninstall:
      become: true
      vars:
        ansible_become_user: root
      when: gopack_uninstall.needs_root is defined
