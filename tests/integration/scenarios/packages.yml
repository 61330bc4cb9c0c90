---
- module: ansible.builtin.apt
  only_on: forky
  setup: /srv/packages/use-apt
  tasks:
    - {name: pk-one=1.0}
    - {name: pk-one, state: latest}
    - {name: pk-one, state: absent, purge: true}
  observe: dpkg-query -W 'pk-*'
  cleanup: /srv/packages/use-apt off

- module: ansible.builtin.apt_repository
  only_on: forky
  setup: /srv/packages/use-apt
  tasks:
    - {repo: &line "deb-src [signed-by=/srv/packages/signer.asc] copy:/srv/packages/apt next main", filename: pk}
    - {repo: *line, state: absent}
  observe: cat /etc/apt/sources.list.d/pk.list
  cleanup: /srv/packages/use-apt off

- module: ansible.builtin.deb822_repository
  only_on: forky
  tasks:
    - {name: pk, uris: "copy:/srv/packages/apt", suites: now, components: main, signed_by: "file:///srv/packages/signer.asc"}
    - {name: pk, state: absent}
  observe: cat /etc/apt/sources.list.d/pk.sources /etc/apt/keyrings/pk.asc
  cleanup: /srv/packages/use-apt off

- module: ansible.builtin.apt_key
  only_on: forky
  tasks:
    - {file: /srv/packages/signer.gpg, keyring: /etc/apt/keyrings/pk.asc}
    - {file: /srv/packages/signer.gpg, keyring: /etc/apt/keyrings/pk.asc, state: absent}
  observe: cat /etc/apt/keyrings/pk.asc
  cleanup: /srv/packages/use-apt off

- module: ansible.builtin.dpkg_selections
  only_on: forky
  tasks:
    - {name: strace, selection: hold}
    - {name: strace, selection: install}
  observe: dpkg --get-selections strace
  cleanup: echo strace install | dpkg --set-selections

- module: ansible.builtin.debconf
  only_on: forky
  tasks:
    - {name: pk-one, question: pk/port, vtype: string, value: 80}
  observe: debconf-show pk-one
  cleanup: echo PURGE | debconf-communicate pk-one

- &dnf
  module: ansible.builtin.dnf
  only_on: bookworm
  setup: /srv/packages/use-rpm
  tasks:
    - {name: pk-one-1.0}
    - {name: pk-one, state: latest}
    - {name: pk-one, state: absent}
  observe: rpm -qa 'pk-*'
  cleanup: /srv/packages/use-rpm off

- {<<: *dnf, module: ansible.builtin.dnf5, only_on: forky}

- {<<: *dnf, module: community.general.zypper, only_on: forky, tasks: [{name: pk-one}, {name: pk-one, state: absent}]}

- module: community.general.zypper_repository
  only_on: forky
  tasks:
    - {name: pk, repo: "file:///srv/packages/rpm/now"}
    - {name: pk, state: absent}
  observe: cat /etc/zypp/repos.d/*
  cleanup: /srv/packages/use-rpm off

- module: ansible.builtin.yum_repository
  only_on: forky
  tasks:
    - {name: pk, description: Small, baseurl: "file:///srv/packages/rpm/now"}
    - {name: pk, state: absent}
  observe: cat /etc/yum.repos.d/*
  cleanup: /srv/packages/use-rpm off

- module: ansible.builtin.rpm_key
  only_on: forky
  tasks:
    - {key: /srv/packages/signer.gpg}
    - {key: /srv/packages/signer.gpg, state: absent}
  observe: rpm -qa
  cleanup: /srv/packages/use-rpm off

- module: community.general.pacman
  only_on: forky
  setup: /srv/packages/use-pacman
  tasks:
    - {name: pk-app}
    - {name: pk-app, state: absent}
  observe: pacman -Q
  cleanup: /srv/packages/use-pacman off

- module: ansible.builtin.pip
  only_on: forky
  setup: /opt/peer/usr/bin/python3 -m venv --without-pip /tmp/pk-env && cp -r /opt/peer/usr/lib/python3/dist-packages/pip /tmp/pk-env/lib/*/site-packages &&
    printf '#!/bin/sh\nexec /tmp/pk-env/bin/python -m pip "$@"\n' | install /dev/stdin /tmp/pk-env/bin/pip
  tasks:
    - {name: pk-one, virtualenv: /tmp/pk-env, extra_args: --no-index --find-links /srv/packages/pip}
  observe: ls /tmp/pk-env/lib/*/site-packages
  cleanup: rm -rf /tmp/pk-env
