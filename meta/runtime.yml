---
# Generated from the Go registry by `make generate`. Do not edit.
action_groups:
  lxd:
    - lxd_remote
  systemd:
    - systemd
plugin_routing:
  modules:
    lxd_remote:
      action_plugin: gopack.core.module
    systemd:
      action_plugin: gopack.core.module
    systemd_service:
      redirect: gopack.core.systemd
requires_ansible: '>=2.14.0'
