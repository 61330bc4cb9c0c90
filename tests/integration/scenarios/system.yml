---
- module: ansible.posix.sysctl
  tasks:
    - {name: net.ipv4.tcp_fin_timeout, value: "41", sysctl_file: /etc/sysctl.d/sc.conf}
    - {name: net.ipv4.tcp_fin_timeout, value: "42", sysctl_file: /etc/sysctl.d/sc.conf, sysctl_set: true}
    - {name: net.ipv4.tcp_fin_timeout, state: absent, sysctl_file: /etc/sysctl.d/sc.conf}
  observe: cat /etc/sysctl.d/sc.conf /proc/sys/net/ipv4/tcp_fin_timeout
  cleanup: rm /etc/sysctl.d/sc.conf; sysctl net.ipv4.tcp_fin_timeout=60

- module: community.general.timezone
  setup: test -z "$(systemctl show -P CapabilityBoundingSet systemd-timedated)"
  tasks:
    - {name: Asia/Tokyo}
    - {name: Etc/UTC}
  observe: readlink /etc/localtime
  cleanup: test -z "$(systemctl show -P CapabilityBoundingSet systemd-timedated)" && timedatectl set-timezone Etc/UTC

- module: community.general.locale_gen
  tasks:
    - {name: nl_BE}
    - {name: nl_BE, state: absent}
  observe: grep ^nl_BE /etc/locale.gen; locale -a
  cleanup: grep -q ^nl_BE /etc/locale.gen && sed -i 's/^nl_BE/# &/' /etc/locale.gen && locale-gen

- module: ansible.builtin.cron
  tasks:
    - {name: sc, user: core, job: "true", special_time: yearly}
    - {name: sc, user: core, job: "false", special_time: yearly}
    - {name: sc, user: core, state: absent}
  observe: crontab -lu core
  cleanup: crontab -ru core

- module: ansible.builtin.iptables
  tasks:
    - {chain: SC, chain_management: true}
    - {chain: SC, protocol: tcp, destination_port: "81", jump: DROP}
    - {chain: SC, flush: true}
    - {chain: SC, chain_management: true, state: absent}
  observe: iptables -S SC
  cleanup: iptables -F SC; iptables -X SC

- module: community.general.sudoers
  tasks:
    - {name: sc, user: nobody, commands: /bin/true}
    - {name: sc, user: nobody, commands: /bin/false}
    - {name: sc, state: absent}
  observe: sudo -lU nobody
  cleanup: rm /etc/sudoers.d/sc

- module: ansible.posix.authorized_key
  tasks:
    - {user: core, path: /srv/sc-keys/keys, key: ssh-ed25519 AAAA one}
    - {user: core, path: /srv/sc-keys/keys, key: ssh-ed25519 AAAA one, key_options: restrict}
    - {user: core, path: /srv/sc-keys/keys, key: ssh-ed25519 AAAA, state: absent}
  observe: ls -A /srv/sc-keys; cat /srv/sc-keys/keys
  cleanup: rm -r /srv/sc-keys

- module: ansible.builtin.unarchive
  setup: mkdir -p /srv/sc-unpack/out && cd /srv/sc-unpack && for n in 1 2; do echo $n >file; tar -czf $n.tgz file; done
  tasks:
    - {src: /srv/sc-unpack/1.tgz, dest: /srv/sc-unpack/out, remote_src: true}
    - {src: /srv/sc-unpack/2.tgz, dest: /srv/sc-unpack/out, remote_src: true}
    - {src: /srv/sc-unpack/2.tgz, dest: /srv/sc-unpack/out, remote_src: true, owner: core}
  observe: ls -lAi /srv/sc-unpack/out; cat /srv/sc-unpack/out/file
  cleanup: rm -r /srv/sc-unpack
