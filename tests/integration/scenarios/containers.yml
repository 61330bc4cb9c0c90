---
- module: podman_container
  tasks:
    - &container {name: scenario-c, image: localhost/bb, command: sleep 1d, stop_signal: 9, volume: [scenario-cv:/data], settle_time: 0}
    - {<<: *container, env: {A: "2"}}
    - {name: scenario-c, state: absent}
  observe: >-
    podman ps --all --filter name=scenario-c --format '{{.ID}} {{.Names}} {{.StartedAt}} {{.Exited}}';
    podman exec scenario-c sh -c 'echo $A; ls /data /tmp'
  cleanup: podman rm --force --ignore --time 0 scenario-c scenario-c.gopack-old; podman volume rm scenario-cv
  faults:
    use: podman exec scenario-c touch /data/kept /tmp/own
    refused:
      - {<<: *container, command: /nowhere}
      - {<<: *container, command: "false", settle_time: 5}

- module: podman_containers
  tasks:
    - containers:
        - {name: scenario-b1, image: localhost/bb, state: created}
        - {name: scenario-b2, image: localhost/bb, state: created}
    - containers:
        - {name: scenario-b1, state: absent}
        - {name: scenario-b2, image: localhost/bb, state: created, tty: true}
  observe: podman ps --all --sort names --filter name=scenario-b --format '{{.ID}} {{.Names}} {{.StartedAt}} {{.Exited}}'
  cleanup: podman rm --force --ignore scenario-b1 scenario-b2

- module: podman_pod
  tasks:
    - {name: scenario-p, label: {v: "1"}}
    - {name: scenario-p, label: {v: "2"}}
    - {name: scenario-p, state: absent}
  observe: podman pod ps --filter name=scenario-p --format '{{.ID}} {{.Name}} {{.Labels}} {{.NumberOfContainers}}'
  cleanup: podman pod rm --force --ignore --time 0 scenario-p
  faults:
    use: podman create --pod scenario-p --name scenario-pm localhost/bb
    refused:
      - {name: scenario-p, network: [nonesuch]}
