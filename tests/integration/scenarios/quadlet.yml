---
- module: gopack.core.podman_generate_systemd
  setup: podman create --name sc-generate --network none localhost/bb true
  tasks:
    - {name: sc-generate, dest: /tmp/sc-generate, no_header: true}
    - {name: sc-generate, dest: /tmp/sc-generate, no_header: true, restart_policy: always}
  observe: cat /tmp/sc-generate/*
  cleanup: podman rm -f sc-generate; rm -rf /tmp/sc-generate

- name: quadlet
  module: gopack.core.podman_container
  tasks:
    - &service
      name: sc-quadlet
      executable: $PODMAN5
      state: quadlet
      quadlet_state: started
      image: localhost/bb
      command: sleep 1d
      network: none
      stop_timeout: 0
      settle_time: 0
    - {<<: *service, env: {A: "1"}}
    - {<<: *service, env: {A: "1"}, quadlet_state: stopped}
  observe: cat /etc/containers/systemd/sc-quadlet.container; systemctl show sc-quadlet -p ActiveState -p InvocationID
  cleanup: systemctl stop sc-quadlet; rm -f /etc/containers/systemd/sc-quadlet.container; systemctl daemon-reload
