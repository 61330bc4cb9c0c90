---
- name: Check the result
  hosts: all
  gather_facts: false
  tasks:
    - name: See that the service has written its file
      ansible.builtin.command: test -s /run/heartbeat
      changed_when: false
