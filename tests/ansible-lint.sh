#!/usr/bin/env bash
# Lints a copy of the tree that stands where Ansible looks for gopack.core, so that nothing is installed.
set -euo pipefail
collections=$(mktemp -d)
trap 'rm -rf "$collections"' EXIT
copy=$collections/ansible_collections/gopack/core
mkdir -p "$copy"
tar -c --exclude=./{.git,.ansible,bin,dist} . | tar -x -C "$copy"
cd "$copy"
# Ansible takes a key that overrides a YAML merge for a duplicate. The yaml rule still finds the real ones.
export ANSIBLE_DUPLICATE_YAML_DICT_KEY=ignore
ANSIBLE_COLLECTIONS_PATH=$collections ansible-lint --offline --nocolor 2>&1 | cat
