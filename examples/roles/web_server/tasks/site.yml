---
- name: Make the site's folder
  ansible.builtin.file:
    path: /srv/site
    state: directory
    mode: "0755"

- name: Unpack the site
  ansible.builtin.unarchive:
    src: "{{ web_server_site }}"
    dest: /srv/site
    owner: root
    group: root

- name: Configure nginx
  ansible.builtin.template:
    src: nginx.conf.j2
    dest: /etc/nginx/nginx.conf
    mode: "0644"
    validate: nginx -t -c %s
  notify: Reload nginx

- name: Run nginx and cron, now and at boot
  ansible.builtin.service:
    name: "{{ item }}"
    state: started
    enabled: true
  loop: [nginx, cron]
