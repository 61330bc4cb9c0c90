---
# The people who may log in and become root, each with their public SSH keys, one on a line.
web_server_admins:
  - name: webadmin
    keys: "{{ lookup('ansible.builtin.file', '~/.ssh/id_ed25519.pub') }}"

web_server_repository: https://nginx.org/packages/debian
web_server_repository_key: https://nginx.org/keys/nginx_signing.key

# An archive of the site, on the controller.
web_server_site: site.tar.gz

web_server_timezone: Europe/Berlin
web_server_locale: en_GB.UTF-8

# The ports that the host itself listens on. SSH's must be among them.
web_server_ports: [22, 80]

web_server_sysctl:
  net.ipv4.conf.all.accept_redirects: 0
  net.ipv4.conf.all.accept_source_route: 0
  net.ipv4.conf.all.rp_filter: 1
  net.ipv4.conf.all.send_redirects: 0
  net.ipv4.tcp_syncookies: 1
