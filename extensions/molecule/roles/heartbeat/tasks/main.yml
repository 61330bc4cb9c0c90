---
- name: Install the unit
  ansible.builtin.copy:
    dest: /etc/systemd/system/heartbeat.service
    content: |
      [Service]
      ExecStart=/bin/sh -c 'while date >/run/heartbeat; do sleep 5; done'
      [Install]
      WantedBy=multi-user.target
    mode: "0644"

- name: Run it
  ansible.builtin.systemd:
    name: heartbeat
    state: started
    enabled: true
    daemon_reload: true
