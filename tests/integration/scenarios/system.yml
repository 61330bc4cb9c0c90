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
  cleanup: sed -i 's/^nl_BE/# &/' /etc/locale.gen; locale -a | grep -q nl_BE && locale-gen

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

- module: community.general.archive
  setup: mkdir -p /srv/sc-pack/{in,out} && touch /srv/sc-pack/in/{a,b}
  tasks:
    - {path: /srv/sc-pack/in, dest: /srv/sc-pack/out/a.tgz}
    - {path: /srv/sc-pack/in, dest: /srv/sc-pack/out/a.tgz, exclusion_patterns: "*b"}
    - {path: /srv/sc-pack/in, dest: /srv/sc-pack/out/a.tgz, remove: true}
  observe: ls -AR /srv/sc-pack; tar -tf /srv/sc-pack/out/a.tgz
  cleanup: rm -r /srv/sc-pack

- module: ansible.builtin.git
  setup: >-
    git init -q /srv/sc-git/repo && cd /srv/sc-git/repo &&
    for n in 1 2; do git -c user.name=t -c user.email=t@t commit -qm $n --allow-empty; git tag v$n; done
  tasks:
    - {repo: /srv/sc-git/repo, dest: /srv/sc-git/clone, version: v1}
    - {repo: /srv/sc-git/repo, dest: /srv/sc-git/clone, version: v2}
  observe: git -C /srv/sc-git/clone describe --tags
  cleanup: rm -r /srv/sc-git

- module: ansible.builtin.assemble
  setup: mkdir -p /srv/sc-join/parts && cd /srv/sc-join/parts && echo a >a && echo b >b
  tasks:
    - {src: /srv/sc-join/parts, dest: /srv/sc-join/whole}
    - {src: /srv/sc-join/parts, dest: /srv/sc-join/whole, delimiter: "--"}
    - {src: /srv/sc-join/parts, dest: /srv/sc-join/whole, delimiter: "--", mode: "0600"}
  observe: ls -lA /srv/sc-join; cat /srv/sc-join/whole
  cleanup: rm -r /srv/sc-join

- module: community.general.ini_file
  tasks:
    - {path: /srv/sc-ini/a.ini, section: s, option: o, value: "1"}
    - {path: /srv/sc-ini/a.ini, section: s, option: o, value: "2"}
    - {path: /srv/sc-ini/a.ini, section: s, state: absent}
  observe: ls -A /srv/sc-ini; cat /srv/sc-ini/a.ini
  cleanup: rm -r /srv/sc-ini

- module: ansible.posix.mount
  tasks:
    - {path: /srv/sc-mount, src: tmpfs, fstype: tmpfs, state: mounted}
    - {path: /srv/sc-mount, src: tmpfs, fstype: tmpfs, opts: noexec, state: mounted}
    - {path: /srv/sc-mount, state: absent}
  observe: grep sc-mount /etc/fstab /proc/mounts; ls -d /srv/sc-mount
  cleanup: umount /srv/sc-mount; rmdir /srv/sc-mount; sed -i /sc-mount/d /etc/fstab

# `localhost` is in the lab's /etc/hosts, so sudo can still look the host's name up.
- module: ansible.builtin.hostname
  tasks:
    - {name: localhost}
    - {name: lab}
  observe: hostname; cat /etc/hostname
  cleanup: hostnamectl set-hostname lab; rm /etc/machine-info

- module: community.general.alternatives
  tasks:
    - {name: sc, path: /bin/true, link: /srv/sc-alternative}
    - {name: sc, path: /bin/false}
    - {name: sc, path: /bin/false, state: absent}
  observe: update-alternatives --query sc
  cleanup: update-alternatives --remove-all sc

- module: community.general.pam_limits
  tasks:
    - {dest: /etc/security/limits.d/sc.conf, domain: sc, limit_type: soft, limit_item: nofile, value: "100"}
    - {dest: /etc/security/limits.d/sc.conf, domain: sc, limit_type: soft, limit_item: nofile, value: "200"}
  observe: cat /etc/security/limits.d/sc.conf
  cleanup: rm /etc/security/limits.d/sc.conf

# The kernel is shared with the machine outside. The module is listed as built in, so nothing is loaded.
- module: community.general.modprobe
  setup: >-
    mkdir -p /lib/modules/$(uname -r) && echo kernel/sc.ko >/lib/modules/$(uname -r)/modules.builtin &&
    ln -s /bin/false /usr/local/sbin/modprobe
  tasks:
    - {name: sc, persistent: present}
    - {name: sc, persistent: present, params: a=1}
    - {name: sc, persistent: absent}
  observe: cat /etc/{modules-load,modprobe}.d/sc.conf
  cleanup: rm -r /lib/modules/$(uname -r) /usr/local/sbin/modprobe /etc/{modules-load,modprobe}.d/sc.conf

- module: ansible.posix.selinux
  setup: printf 'SELINUX=disabled\nSELINUXTYPE=targeted\n' >/srv/sc-selinux
  tasks:
    - {configfile: /srv/sc-selinux, policy: targeted, state: enforcing}
    - {configfile: /srv/sc-selinux, state: disabled}
  observe: cat /srv/sc-selinux
  cleanup: rm /srv/sc-selinux

# The lab has no SELinux, so a script stands in for setsebool.
- module: ansible.posix.seboolean
  setup: >-
    mkdir -p /var/lib/selinux/targeted/active &&
    printf '#!/bin/sh\necho $2=$3 >/var/lib/selinux/targeted/active/booleans.local' | install /dev/stdin /usr/local/sbin/setsebool
  tasks:
    - {name: sc, state: true, persistent: true, ignore_selinux_state: true}
    - {name: sc, state: false, persistent: true, ignore_selinux_state: true}
  observe: cat /var/lib/selinux/targeted/active/booleans.local
  cleanup: rm -r /var/lib/selinux/targeted /usr/local/sbin/setsebool

- module: ansible.builtin.known_hosts
  tasks:
    - {path: /srv/sc-hosts, name: sc, key: sc ssh-ed25519 AAAA}
    - {path: /srv/sc-hosts, name: sc, key: sc ssh-ed25519 BBBB}
    - {path: /srv/sc-hosts, name: sc, state: absent}
  observe: ssh-keygen -F sc -f /srv/sc-hosts
  cleanup: rm /srv/sc-hosts

- module: ansible.posix.acl
  setup: touch /srv/sc-acl
  tasks:
    - {path: /srv/sc-acl, entry: "user:core:r", state: present}
    - {path: /srv/sc-acl, entry: "user:core:rw", state: present}
    - {path: /srv/sc-acl, entry: "user:core", state: absent}
  observe: getfacl /srv/sc-acl
  cleanup: rm /srv/sc-acl

- module: community.general.capabilities
  setup: touch /srv/sc-caps
  tasks:
    - {path: /srv/sc-caps, capability: cap_net_raw+ep}
    - {path: /srv/sc-caps, capability: cap_net_raw+p}
    - {path: /srv/sc-caps, capability: cap_net_raw, state: absent}
  observe: getcap /srv/sc-caps
  cleanup: rm /srv/sc-caps
