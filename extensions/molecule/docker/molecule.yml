---
prerun: false
platforms:
  - name: heartbeat-docker
    engine: docker
    image: localhost/deb
    pre_build_image: true
    groups: [web]
    # What systemd needs under Docker, short of `privileged: true`.
    command: sh -c 'mount -o remount,rw /sys/fs/cgroup && exec /sbin/init'
    capabilities: [SYS_ADMIN]
    security_opts: [seccomp=unconfined]
    tmpfs: [/run, /run/lock]
provisioner:
  name: ansible
  env:
    ANSIBLE_ROLES_PATH: ${MOLECULE_PROJECT_DIRECTORY}/..:${MOLECULE_SCENARIO_DIRECTORY}/../roles
  playbooks:
    create: ../podman/create.yml
    converge: ../podman/converge.yml
    verify: ../podman/verify.yml
    destroy: ../podman/destroy.yml
