---
# Registers what instance_exists and instance_is_ours are read from.
- name: Look for the instance
  delegate_to: "{{ instance_engine_host }}"
  module_defaults:
    gopack.core.podman_container_info: "{{ instance_address }}"
    gopack.core.docker_container_info: "{{ instance_address }}"
    gopack.core.lxd_container: "{{ instance_address }}"
  block:
    - name: Ask Podman
      gopack.core.podman_container_info:
        name: ["{{ inventory_hostname }}"]
      register: instance_in_podman
      when: instance_engine == 'podman'

    - name: Ask Docker
      gopack.core.docker_container_info:
        name: "{{ inventory_hostname }}"
      register: instance_in_docker
      when: instance_engine == 'docker'

    - name: Ask LXD whether it would have to set the label
      gopack.core.lxd_container:
        name: "{{ inventory_hostname }}"
        source: {type: none}
        config: "{{ instance_label }}"
      check_mode: true
      diff: false
      changed_when: false
      register: instance_in_lxd
      when: instance_engine == 'lxd'
