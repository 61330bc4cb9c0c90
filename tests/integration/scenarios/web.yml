---
- module: ansible.builtin.get_url
  setup: mkdir /srv/sc-web && cd /srv/sc-web && mkdir out && echo one >one && echo two >two
  tasks:
    - {url: "file:///srv/sc-web/one", dest: /srv/sc-web/out/file}
    - {url: "file:///srv/sc-web/two", dest: /srv/sc-web/out/file}
    - {url: "file:///srv/sc-web/two", dest: /srv/sc-web/out/file, mode: "0600"}
  observe: find /srv/sc-web/out -type f -printf '%p %m %i ' -exec cat {} ';'
  cleanup: rm -rf /srv/sc-web
