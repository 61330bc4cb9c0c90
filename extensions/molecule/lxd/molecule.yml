---
prerun: false
platforms:
  - name: heartbeat-lxd
    engine: lxd
    image: deb
provisioner:
  name: ansible
  env:
    ANSIBLE_ROLES_PATH: ${MOLECULE_PROJECT_DIRECTORY}/..:${MOLECULE_SCENARIO_DIRECTORY}/../roles
  playbooks:
    create: ../podman/create.yml
    converge: ../podman/converge.yml
    verify: ../podman/verify.yml
    destroy: ../podman/destroy.yml
