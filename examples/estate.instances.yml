---
# The inventory of estate.yml. The source is optional because the playbook's first run is what adds the remote.
plugin: gopack.core.instances
sources:
  - remote: estate
    optional: true
keyed_groups:
  - key: gopack_instance.labels.role
    prefix: role
