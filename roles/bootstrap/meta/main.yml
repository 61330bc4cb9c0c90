---
galaxy_info:
  author: The gopack.core maintainers
  description: Install gopack as the host's Python interpreter
  license: GPL-3.0-or-later
  min_ansible_version: "2.14"
  platforms:
    - name: GenericLinux
      versions: [all]
dependencies: []
