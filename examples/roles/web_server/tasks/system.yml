---
- name: Set the time zone
  community.general.timezone:
    name: "{{ web_server_timezone }}"

- name: Generate the locale
  community.general.locale_gen:
    name: "{{ web_server_locale }}"

- name: Harden the network stack
  ansible.posix.sysctl:
    name: "{{ item.key }}"
    value: "{{ item.value }}"
    sysctl_file: /etc/sysctl.d/90-web-server.conf
    sysctl_set: true
  loop: "{{ web_server_sysctl | dict2items }}"

- name: Delete old logs each night
  ansible.builtin.cron:
    name: Delete old logs of nginx
    cron_file: web-server
    user: root
    hour: "3"
    minute: "17"
    job: find /var/log/nginx -type f -mtime +30 -delete
