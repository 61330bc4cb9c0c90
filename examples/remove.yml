---
- name: Undo site.yml
  hosts: all
  gather_facts: false
  tasks:
    - name: Remove the LXD remote
      gopack.core.lxd_remote: {name: example, state: absent}

    - name: Revoke its client
      gopack.core.lxd_trust: {name: example, state: absent}
      when: lxd_password is not defined

    - name: Remove the unit
      gopack.core.systemd_unit: {name: example.service, state: absent}

    - name: Remove the pod
      gopack.core.podman_pod: {name: example-pod, state: absent}

    - name: Remove the container
      gopack.core.podman_container: {name: example-web, state: absent}

    - name: Remove the network
      gopack.core.podman_network: {name: example, state: absent}
