---
- module: podman_quadlet
  tasks:
    - &stack
      name: sc-stack
      executable: $PODMAN5
      quadlet_state: started
      settle_time: 0
      content: &files
        sc-stack.volume: "[Volume]"
        sc-stack.env: A=1
        sc-stack-db.container: |
          [Container]
          Image=localhost/bb
          Exec=sleep 1d
          StopTimeout=0
          Network=none
          Volume=sc-stack.volume:/data
          EnvironmentFile=sc-stack.env
        sc-stack-app.container: |
          [Unit]
          Requires=sc-stack-db.service
          After=sc-stack-db.service
          [Container]
          Image=localhost/bb
          Exec=sleep 1d
          StopTimeout=0
          Network=none
    - {<<: *stack, content: {<<: *files, sc-stack.env: A=2}}
    - {name: sc-stack, executable: $PODMAN5, state: absent}
  observe: >-
    cd /etc/containers/systemd; ls -A | grep sc-stack; cat sc-stack*;
    systemctl is-active sc-stack-db sc-stack-app | sed s/failed/inactive/;
    $PODMAN5 exec systemd-sc-stack-db sh -c 'echo $A; cat /data/*'
  faults:
    use: $PODMAN5 exec systemd-sc-stack-db sh -c 'echo kept >/data/file; sync'
    refused:
      - <<: *stack
        content:
          <<: *files
          sc-stack.env: A=3
          sc-stack-bad.container: |
            [Unit]
            After=sc-stack-app.service
            [Container]
            Image=localhost/bb
            Exec=/nowhere
            Network=none
  cleanup: >-
    systemctl stop 'sc-stack*'; rm -f /etc/containers/systemd/{,.}sc-stack*; systemctl daemon-reload;
    systemctl reset-failed 'sc-stack*'; $PODMAN5 volume rm systemd-sc-stack

- module: podman_quadlet_build
  tasks:
    - &build {name: "localhost/sc-build:1", file: /srv/Containerfile, quadlet_dir: /tmp/sc-build}
    - {<<: *build, build_args: {TOKEN: a b}, username: a, password: hidden, name: "localhost/sc-build:2"}
  observe: cat /tmp/sc-build/*
  cleanup: rm -rf /tmp/sc-build

- module: podman_play
  tasks:
    - &play
      state: started
      settle_time: 0
      kube_file_content: |
        kind: Pod
        apiVersion: v1
        metadata: {name: sc-play}
        spec:
          hostNetwork: true
          volumes: [{name: data, persistentVolumeClaim: {claimName: sc-play}}]
          containers:
            - name: c
              image: localhost/bb
              command: [/bin/sh, -c, "trap exit TERM; sleep 1d & wait"]
              volumeMounts: [{name: data, mountPath: /data}]
    - {<<: *play, annotation: {release: two}}
    - {<<: *play, state: absent}
  observe: podman inspect -f '{{.State.Status}} {{index .Config.Annotations "release"}}' sc-play-c; podman exec sc-play-c /bin/cat /data/file
  faults:
    use: podman exec sc-play-c /bin/sh -c 'echo kept >/data/file'
    refused:
      - <<: *play
        kube_file_content: |
          kind: Pod
          apiVersion: v1
          metadata: {name: sc-play}
          spec: {hostNetwork: true, containers: [{name: c, image: localhost/bb, command: [/nowhere]}]}
  cleanup: podman pod rm -f -t0 sc-play; podman volume rm sc-play
