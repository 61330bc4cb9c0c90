---
# Generated from the Go registry by `make generate`. Do not edit.
action_groups:
  lxd:
    - lxd_remote
plugin_routing:
  modules:
    lxd_remote:
      action_plugin: gopack.core.module
requires_ansible: '>=2.14.0'
