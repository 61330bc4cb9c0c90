---
namespace: gopack
name: core
version: 0.2.0
readme: README.md
authors:
  - The gopack.core maintainers
description: Podman, systemd, LXD and Docker modules in one static Go binary, for hosts with no Python
license:
  - GPL-3.0-or-later
tags:
  - linux
  - infrastructure
  - podman
  - systemd
  - lxd
  - docker
  - coreos
dependencies: {}
build_ignore:
  - .*
  - "*_test.go"
  - "*/testdata"
  - "*/__pycache__"
  - dist
  - tests
  - pyproject.toml
