#!/usr/bin/env bash
# Lints a copy of the tree that stands where Ansible looks for gopack.core, so that nothing is installed.
set -euo pipefail
collections=$(mktemp -d)
trap 'rm -rf "$collections"' EXIT
copy=$collections/ansible_collections/gopack/core
mkdir -p "$copy"
tar -c --exclude=./{.git,.ansible,bin,dist} . | tar -x -C "$copy"
cd "$copy"
ANSIBLE_COLLECTIONS_PATH=$collections ansible-lint --offline --nocolor 2>&1 | cat
