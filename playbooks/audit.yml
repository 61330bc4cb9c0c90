---
# ansible-playbook gopack.core.audit -e gopack_audit=PATH
- name: Find what would need Python
  hosts: localhost
  connection: local
  gather_facts: false
  become: false
  tasks:
    - name: Audit
      gopack.core.audit:
        path: "{{ gopack_audit | default('') }}"
        json: "{{ gopack_audit_json | default('') }}"
        fail: "{{ gopack_audit_fail | default(false) }}"
      tags: always
