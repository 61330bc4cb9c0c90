---
# A network, a container, a pod, a unit and an LXD remote, on a host with no Python.
# The defaults suit the lab; set your own with --extra-vars. remove.yml undoes it.
# The remote is the host's own LXD or Incus. For another server, set lxd_url and lxd_password.
- name: Set up a host that has no Python
  hosts: all
  gather_facts: false
  vars:
    image: localhost/bb
    lxd_url: https://10.77.0.2:8443
  tasks:
    - name: Make a network
      gopack.core.podman_network:
        name: example
        subnet: 10.99.0.0/24

    - name: Run a container with a network alias
      gopack.core.podman_container:
        name: example-web
        image: "{{ image }}"
        command: [sleep, 1d]
        stop_signal: 9
        network: ["example:alias=web"]

    - name: Make a pod with a fixed address
      gopack.core.podman_pod:
        name: example-pod
        network: ["example:ip=10.99.0.220"]
        state: started

    - name: Write a unit
      gopack.core.systemd_unit:
        name: example.service
        content: |
          [Service]
          ExecStart=/bin/sleep infinity

          [Install]
          WantedBy=multi-user.target

    - name: Start and enable it
      gopack.core.systemd:
        name: example.service
        state: started
        enabled: true

    - name: Issue a token for the host's own server
      gopack.core.lxd_trust:
        name: example
      when: lxd_password is not defined
      register: trust
      no_log: true

    - name: Add an LXD remote
      gopack.core.lxd_remote:
        name: example
        url: "{{ lxd_url }}"
        token: "{{ trust.token | default(omit, true) }}"
        fingerprint: "{{ trust.server_fingerprint | default(omit) }}"
        password: "{{ lxd_password | default(omit) }}"
        accept_certificate: "{{ lxd_password is defined }}"
