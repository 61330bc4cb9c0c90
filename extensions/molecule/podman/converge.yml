---
- name: Apply the role
  hosts: all
  tasks:
    - name: Include it
      ansible.builtin.include_role:
        name: heartbeat
