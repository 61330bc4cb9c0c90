---
# Generated from the Go registry by `make generate`. Do not edit.
action_groups:
  docker:
    - docker_compose_v2
    - docker_container
    - docker_container_exec
    - docker_container_info
    - docker_host_info
    - docker_image
    - docker_image_build
    - docker_image_info
    - docker_image_pull
    - docker_image_tag
    - docker_login
    - docker_network
    - docker_network_info
    - docker_prune
    - docker_volume
    - docker_volume_info
  lxd:
    - lxd_container
    - lxd_image
    - lxd_info
    - lxd_network
    - lxd_profile
    - lxd_project
    - lxd_remote
    - lxd_server
    - lxd_snapshot
    - lxd_storage_pool
    - lxd_storage_pool_info
    - lxd_storage_volume
    - lxd_storage_volume_info
    - lxd_trust
  podman:
    - podman_container
    - podman_container_copy
    - podman_container_exec
    - podman_container_info
    - podman_containers
    - podman_export
    - podman_generate_systemd
    - podman_image
    - podman_image_info
    - podman_import
    - podman_load
    - podman_login
    - podman_login_info
    - podman_logout
    - podman_network
    - podman_network_info
    - podman_play
    - podman_pod
    - podman_pod_info
    - podman_prune
    - podman_quadlet
    - podman_quadlet_build
    - podman_quadlet_info
    - podman_runlabel
    - podman_save
    - podman_search
    - podman_secret
    - podman_secret_info
    - podman_system_connection
    - podman_system_connection_info
    - podman_system_info
    - podman_tag
    - podman_volume
    - podman_volume_info
  systemd:
    - systemd
    - systemd_unit
plugin_routing:
  action:
    systemd_service:
      redirect: gopack.core.systemd
  modules:
    systemd_service:
      redirect: gopack.core.systemd
requires_ansible: '>=2.14.0'
