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
  modules:
    docker_compose_v2:
      action_plugin: gopack.core.module
    docker_container:
      action_plugin: gopack.core.module
    docker_container_exec:
      action_plugin: gopack.core.module
    docker_container_info:
      action_plugin: gopack.core.module
    docker_host_info:
      action_plugin: gopack.core.module
    docker_image:
      action_plugin: gopack.core.module
    docker_image_build:
      action_plugin: gopack.core.module
    docker_image_info:
      action_plugin: gopack.core.module
    docker_image_pull:
      action_plugin: gopack.core.module
    docker_image_tag:
      action_plugin: gopack.core.module
    docker_login:
      action_plugin: gopack.core.module
    docker_network:
      action_plugin: gopack.core.module
    docker_network_info:
      action_plugin: gopack.core.module
    docker_prune:
      action_plugin: gopack.core.module
    docker_volume:
      action_plugin: gopack.core.module
    docker_volume_info:
      action_plugin: gopack.core.module
    lxd_container:
      action_plugin: gopack.core.module
    lxd_image:
      action_plugin: gopack.core.module
    lxd_info:
      action_plugin: gopack.core.module
    lxd_network:
      action_plugin: gopack.core.module
    lxd_profile:
      action_plugin: gopack.core.module
    lxd_project:
      action_plugin: gopack.core.module
    lxd_remote:
      action_plugin: gopack.core.module
    lxd_server:
      action_plugin: gopack.core.module
    lxd_snapshot:
      action_plugin: gopack.core.module
    lxd_storage_pool:
      action_plugin: gopack.core.module
    lxd_storage_pool_info:
      action_plugin: gopack.core.module
    lxd_storage_volume:
      action_plugin: gopack.core.module
    lxd_storage_volume_info:
      action_plugin: gopack.core.module
    lxd_trust:
      action_plugin: gopack.core.module
    podman_container:
      action_plugin: gopack.core.module
    podman_container_copy:
      action_plugin: gopack.core.module
    podman_container_exec:
      action_plugin: gopack.core.module
    podman_container_info:
      action_plugin: gopack.core.module
    podman_containers:
      action_plugin: gopack.core.module
    podman_export:
      action_plugin: gopack.core.module
    podman_generate_systemd:
      action_plugin: gopack.core.module
    podman_image:
      action_plugin: gopack.core.module
    podman_image_info:
      action_plugin: gopack.core.module
    podman_import:
      action_plugin: gopack.core.module
    podman_load:
      action_plugin: gopack.core.module
    podman_login:
      action_plugin: gopack.core.module
    podman_login_info:
      action_plugin: gopack.core.module
    podman_logout:
      action_plugin: gopack.core.module
    podman_network:
      action_plugin: gopack.core.module
    podman_network_info:
      action_plugin: gopack.core.module
    podman_play:
      action_plugin: gopack.core.module
    podman_pod:
      action_plugin: gopack.core.module
    podman_pod_info:
      action_plugin: gopack.core.module
    podman_prune:
      action_plugin: gopack.core.module
    podman_quadlet:
      action_plugin: gopack.core.module
    podman_quadlet_build:
      action_plugin: gopack.core.module
    podman_quadlet_info:
      action_plugin: gopack.core.module
    podman_runlabel:
      action_plugin: gopack.core.module
    podman_save:
      action_plugin: gopack.core.module
    podman_search:
      action_plugin: gopack.core.module
    podman_secret:
      action_plugin: gopack.core.module
    podman_secret_info:
      action_plugin: gopack.core.module
    podman_system_connection:
      action_plugin: gopack.core.module
    podman_system_connection_info:
      action_plugin: gopack.core.module
    podman_system_info:
      action_plugin: gopack.core.module
    podman_tag:
      action_plugin: gopack.core.module
    podman_volume:
      action_plugin: gopack.core.module
    podman_volume_info:
      action_plugin: gopack.core.module
    systemd:
      action_plugin: gopack.core.module
  action:
    systemd_service:
      redirect: gopack.core.systemd
  modules:
    systemd_service:
      redirect: gopack.core.systemd
requires_ansible: '>=2.14.0'
