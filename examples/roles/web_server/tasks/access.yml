---
- name: Add the administrators
  ansible.builtin.user:
    name: "{{ item.name }}"
    shell: /bin/bash
  loop: "{{ web_server_admins }}"
  loop_control:
    label: "{{ item.name }}"

- name: Give them their keys
  ansible.posix.authorized_key:
    user: "{{ item.name }}"
    key: "{{ item['keys'] }}"
  loop: "{{ web_server_admins }}"
  loop_control:
    label: "{{ item.name }}"

- name: Let them become root
  community.general.sudoers:
    name: "{{ item.name }}"
    user: "{{ item.name }}"
    commands: ALL
    validation: required
  loop: "{{ web_server_admins }}"
  loop_control:
    label: "{{ item.name }}"

- name: Turn off logins by password
  ansible.builtin.copy:
    dest: /etc/ssh/sshd_config.d/10-keys-only.conf
    content: |
      PasswordAuthentication no
      KbdInteractiveAuthentication no
    mode: "0644"
    validate: sshd -t -f %s
  notify: Reload sshd

- name: Set up the firewall
  ansible.builtin.include_tasks: firewall.yml
  loop: [ipv4, ipv6]
  loop_control:
    loop_var: web_server_ip_version
