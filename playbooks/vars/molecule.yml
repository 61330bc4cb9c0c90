---
# For each engine, the options that say where it is, and the connection's variable for each.
gopack_molecule_reach:
  podman:
    executable: ansible_podman_executable
  docker:
    docker_host: ansible_docker_docker_host
    api_version: ansible_docker_api_version
    tls: ansible_docker_tls
    validate_certs: ansible_docker_validate_certs
    tls_hostname: ansible_docker_tls_hostname
    ca_path: ansible_docker_ca_path
    client_cert: ansible_docker_client_cert
    client_key: ansible_docker_client_key
  lxd:
    remote: ansible_lxd_remote
    url: ansible_lxd_url
    project: ansible_lxd_project
    config_dir: ansible_lxd_config_dir
    server_cert: ansible_lxd_server_cert
    client_cert: ansible_lxd_client_cert
    client_key: ansible_lxd_client_key
  incus:
    engine: ansible_incus_engine
    remote: ansible_incus_remote
    url: ansible_incus_url
    project: ansible_incus_project
    config_dir: ansible_incus_config_dir
    server_cert: ansible_incus_server_cert
    client_cert: ansible_incus_client_cert
    client_key: ansible_incus_client_key

# The keys of a platform that are not the engine's.
gopack_molecule_keys: [name, engine, groups, children, pre_build_image, override_command, gopack_ssh_host]

instance_platform: "{{ molecule_yml.platforms | selectattr('name', 'eq', inventory_hostname) | first }}"
# The LXD modules serve Incus too.
instance_engine: "{{ 'lxd' if instance_platform.engine == 'incus' else instance_platform.engine }}"
instance_engine_host: "{{ inventory_hostname ~ '.engine' if inventory_hostname ~ '.engine' in hostvars else 'localhost' }}"
instance_inventory: "{{ molecule_ephemeral_directory }}/inventory/gopack-{{ inventory_hostname }}.json"
instance_address: >-
  {{ instance_platform | dict2items | selectattr('key', 'in', gopack_molecule_reach[instance_platform.engine]) | items2dict }}

# An instance is ours if this label names the scenario. LXD wants the prefix.
instance_label:
  user.gopack.molecule: "{{ molecule_scenario_directory }}"
instance_found: >-
  {{ (instance_in_podman.containers | default([]) + [instance_in_docker.container | default(none)])
     | select | selectattr('Name', 'in', [inventory_hostname, '/' ~ inventory_hostname]) | list }}
instance_exists: "{{ instance_found | length > 0 or instance_in_lxd.old_state | default('absent') != 'absent' }}"
instance_is_ours: >-
  {{ instance_exists and 'apply_instance_configs' not in instance_in_lxd.actions if instance_engine == 'lxd'
     else (instance_found[0].Config.Labels['user.gopack.molecule'] | default('')) == molecule_scenario_directory }}

instance_given: "{{ instance_platform | dict2items | rejectattr('key', 'in', gopack_molecule_keys) | items2dict }}"
# As with molecule's own drivers: no command keeps the container idle, and an empty one is the image's.
instance_idle: [sh, -c, "trap exit TERM; while :; do sleep 86400 & wait; done"]
instance_command: >-
  {{ instance_given.command | default(instance_idle if instance_platform.override_command | default(true) else none) }}
instance_label_option: "{{ 'label' if 'label' in instance_given else 'labels' }}"
instance_container_options: >-
  {{ {'hostname': inventory_hostname} | combine(instance_given, {
       'command': instance_command or none,
       instance_label_option: instance_given[instance_label_option] | default({}, true) | combine(instance_label)}) }}
instance_lxd_options: >-
  {{ {'source': {'type': 'image', 'alias': instance_given.image | default('')}}
     | combine(instance_given | dict2items | rejectattr('key', 'eq', 'image') | items2dict, instance_address, {
       'config': instance_given.config | default({}, true) | combine(instance_label)}) }}
instance_options: "{{ instance_lxd_options if instance_engine == 'lxd' else instance_container_options }}"
