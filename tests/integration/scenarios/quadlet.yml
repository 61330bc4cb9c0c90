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
  faults:
    refused:
      - {<<: *service, command: /nowhere}

- name: to-quadlet
  module: gopack.core.podman_container
  tasks:
    - &plain {name: sc-convert, executable: $PODMAN5, image: localhost/bb, command: sleep 1d, network: none, stop_timeout: 0, settle_time: 0}
    - &converted {<<: *plain, state: quadlet, quadlet_state: started}
    - {name: sc-convert, executable: $PODMAN5, state: absent, quadlet_filename: sc-convert}
  observe: &conversion >-
    cat /etc/containers/systemd/sc-convert.container; systemctl is-active --quiet sc-convert && echo served;
    $PODMAN5 ps --all --filter name=sc-convert --format '{{.Names}} {{.State}}'; $PODMAN5 exec sc-convert sh -c 'echo $A; ls /tmp'
  cleanup: &unconvert >-
    systemctl stop sc-convert; $PODMAN5 rm -fi -t0 sc-convert sc-convert.gopack-old;
    rm -f /etc/containers/systemd/sc-convert.container; systemctl daemon-reload; systemctl reset-failed sc-convert
  faults:
    only: true
    use: $PODMAN5 exec sc-convert touch /tmp/own
    once: {recreate: true}
    refused:
      - {<<: *converted, command: /nowhere, recreate: true}

- name: from-quadlet
  module: gopack.core.podman_container
  tasks:
    - *converted
    - {<<: *plain, env: {A: "1"}}
  observe: *conversion
  cleanup: *unconvert
  faults:
    only: true
    refused:
      - {<<: *plain, command: /nowhere}

- name: quadlet-network
  module: gopack.core.podman_network
  tasks:
    - &network {name: sc-qn, executable: $PODMAN5, state: quadlet, quadlet_state: started, subnet: 10.43.18.0/24}
    - {<<: *network, subnet: 10.43.19.0/24}
  observe: >-
    cat /etc/containers/systemd/sc-qn.network; $PODMAN5 network inspect sc-qn --format '{{range .Subnets}}{{.Subnet}}{{end}}';
    $PODMAN5 ps --all --filter network=sc-qn --format '{{.Names}}'
  cleanup: >-
    systemctl stop sc-qn-network; $PODMAN5 rm -fi sc-qnm; $PODMAN5 network rm sc-qn;
    rm -f /etc/containers/systemd/sc-qn.network; systemctl daemon-reload; systemctl reset-failed sc-qn-network
  faults:
    only: true
    use: $PODMAN5 create --name sc-qnm --network sc-qn localhost/bb
    once: {recreate: true}
    refused:
      - {<<: *network, driver: nonesuch, recreate: true}
