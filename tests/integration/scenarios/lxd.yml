---
- module: lxd_container
  tasks:
    - {name: scenario-i, state: stopped, source: {type: none}}
    - {name: scenario-i, state: stopped, config: {user.a: 1}}
    - {name: scenario-i, state: absent}
  observe: $LXC config show scenario-i </dev/null
  cleanup: $LXC delete -f scenario-i </dev/null

- module: lxd_profile
  tasks:
    - {name: scenario-p, config: {user.a: 1}}
    - {name: scenario-p, new_name: scenario-q, description: renamed}
    - {name: scenario-q, state: absent}
  observe: $LXC profile show scenario-p </dev/null; $LXC profile show scenario-q </dev/null
  cleanup: $LXC profile delete scenario-p </dev/null; $LXC profile delete scenario-q </dev/null
  faults: {}

- module: lxd_project
  tasks:
    - {name: scenario-j, config: {user.a: 1}}
    - {name: scenario-j, config: {user.b: 2}, merge_project: true}
    - {name: scenario-j, state: absent}
  observe: $LXC project show scenario-j </dev/null
  cleanup: $LXC project delete scenario-j </dev/null

- module: lxd_remote
  tasks:
    - {name: scenario-r, url: "unix:", config_dir: /tmp/scenario-lxc}
    - {name: scenario-r, default: true, config_dir: /tmp/scenario-lxc}
    - {name: scenario-r, state: absent, config_dir: /tmp/scenario-lxc}
  observe: ls -A /tmp/scenario-lxc; cat /tmp/scenario-lxc/config.yml
  cleanup: rm -rf /tmp/scenario-lxc

- module: lxd_trust
  tasks:
    - {name: scenario-t}
    - {name: scenario-t, projects: [default]}
    - {name: scenario-t, state: absent}
  # As a digest, a token counts as an ID, which may differ after a fault.
  observe: $LXC config trust list-tokens -f csv </dev/null | grep scenario-t | while read -r token; do sha256sum <<<$token; done
  cleanup: $LXC config trust revoke-token scenario-t </dev/null

- module: lxd_container
  name: lxd_container_started
  setup: &make_image >-
    set -e; mkdir /tmp/scenario-image; cd /tmp/scenario-image; cp -a /srv/bb rootfs; mkdir rootfs/sbin rootfs/proc rootfs/sys rootfs/dev;
    printf '#!/bin/sh\nexec sleep 100000\n' >rootfs/sbin/init; chmod +x rootfs/sbin/init;
    cp /srv/metadata.yaml .; tar cf image.tar metadata.yaml rootfs; $LXC image import image.tar --alias scenario-s </dev/null >/dev/null
  tasks:
    - {name: scenario-s, state: stopped, source: {alias: scenario-s}, devices: {eth0: {type: none}}}
    - {name: scenario-s, state: started, config: {user.a: 1}}
    - {name: scenario-s, state: absent, force_stop: true}
  observe: $LXC list scenario-s -f csv -c ns,user.a </dev/null
  cleanup: $LXC delete -f scenario-s </dev/null; $LXC image delete scenario-s </dev/null; rm -rf /tmp/scenario-image

- module: lxd_container
  name: lxd_container_restarted
  setup: *make_image
  tasks:
    - {name: scenario-k, source: {alias: scenario-s}, devices: {eth0: {type: none}}, force_stop: true}
    - {name: scenario-k, config: {user.a: 1}, force_stop: true}
  observe: exec </dev/null; $LXC list scenario-k -f csv -c ns,user.a,raw.lxc; $LXC exec scenario-k cat /data
  cleanup: $LXC delete -f scenario-k </dev/null; $LXC image delete scenario-s </dev/null; rm -rf /tmp/scenario-image
  faults:
    only: true
    use: $LXC exec scenario-k -- sh -c 'echo kept >/data' </dev/null
    once: {state: restarted}
    refused:
      - {name: scenario-k, state: restarted, force_stop: true, config: {raw.lxc: lxc.init.cmd=/none}}

- module: lxd_server
  tasks:
    - preseed:
        config: {images.remote_cache_expiry: 11}
        storage_pools: [{name: scenario-e, driver: dir}]
        profiles: [{name: scenario-e, devices: {root: {type: disk, path: /, pool: scenario-e}}}]
    - {config: {images.remote_cache_expiry: 12}}
    - {config: {images.remote_cache_expiry: null}}
  observe: exec </dev/null; $LXC config get images.remote_cache_expiry; $LXC storage show scenario-e; $LXC profile show scenario-e
  cleanup: exec </dev/null; $LXC config unset images.remote_cache_expiry; $LXC profile delete scenario-e; $LXC storage delete scenario-e

- module: lxd_network
  tasks:
    - {name: scenario-n, config: {ipv4.address: 192.168.231.1/24, ipv6.address: none}}
    - {name: scenario-n, config: {ipv4.address: auto, ipv4.nat: true}}
    - {name: scenario-n, state: absent}
  observe: $LXC network show scenario-n </dev/null
  cleanup: $LXC network delete scenario-n </dev/null

- module: lxd_network
  name: lxd_network_in_use
  tasks:
    - {name: scenario-u, config: {ipv4.address: 192.168.232.1/24, ipv6.address: none}}
    - {name: scenario-u, config: {ipv4.address: 192.168.233.1/24}}
  observe: $LXC network show scenario-u </dev/null; ip -4 -br address show scenario-u | grep -o '192[^ ]*'
  cleanup: $LXC delete scenario-u </dev/null; $LXC network delete scenario-u </dev/null
  faults:
    only: true
    use: $LXC init --empty scenario-u -n scenario-u </dev/null

- module: lxd_storage_pool
  tasks:
    - {name: scenario-o, driver: dir}
    - {name: scenario-o, config: {rsync.bwlimit: 1MiB}}
    - {name: scenario-o, state: absent}
  observe: $LXC storage show scenario-o </dev/null
  cleanup: $LXC storage delete scenario-o </dev/null

- module: lxd_storage_volume
  tasks:
    - {name: scenario-v, pool: default}
    - {name: scenario-v, pool: default, config: {user.a: 1}}
    - {name: scenario-v, pool: default, state: absent}
  observe: >-
    exec </dev/null; $LXC storage volume list default -f csv -c n | grep scenario-v; $LXC storage volume get default scenario-v user.a;
    cat /var/lib/*/storage-pools/default/custom/default_scenario-v/file
  cleanup: $LXC storage volume delete default scenario-v </dev/null
  faults:
    use: cd /var/lib/*/storage-pools/default/custom/default_scenario-v && echo kept >file

- module: lxd_image
  tasks:
    - {alias: scenario-m, file: /srv/meta.tar, rootfs: /srv/bb.tar, public: true}
    - {alias: scenario-m, properties: {description: changed}}
    - {alias: scenario-m, state: absent}
  observe: $LXC image list -f csv -c lfpd </dev/null | sort
  cleanup: $LXC image delete $(cat /srv/meta.tar /srv/bb.tar | sha256sum | cut -c-64) </dev/null
  faults: {}

- module: lxd_snapshot
  setup: $LXC init --empty scenario-h </dev/null >/dev/null
  tasks:
    - {instance: scenario-h, name: one}
    - {instance: scenario-h, name: one, expires_at: "2140-01-01"}
    - {instance: scenario-h, name: one, state: absent}
  observe: $LXC query /1.0/instances/scenario-h/snapshots?recursion=1 </dev/null | grep -E '"(name|expires_at)"'
  cleanup: $LXC delete -f scenario-h </dev/null
  faults: {}
