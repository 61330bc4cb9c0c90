---
prerun: false
platforms:
  - name: heartbeat-podman
    engine: podman
    image: localhost/deb
    command: /sbin/init
provisioner:
  name: ansible
  env:
    ANSIBLE_ROLES_PATH: ${MOLECULE_PROJECT_DIRECTORY}/..:${MOLECULE_SCENARIO_DIRECTORY}/../roles
