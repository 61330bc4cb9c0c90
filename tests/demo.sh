#!/usr/bin/env bash
# `make demo`: the example playbook, from the installed artifact, twice, on a real host with no Python.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tests/lab/progress.sh
. tests/lab/progress.sh
lab=$PWD/tests/lab/lab.sh
[[ $EUID == 0 ]] || { echo "make demo needs root, to boot a test host in namespaces of its own" >&2; exit 1; }

tests/lab/tools.sh ansible
step "Building the collection (a few minutes the first time)" make dist
work=$(mktemp -d)
finish() { rm -rf "$work"; [[ -n $was_up ]] || step "Powering the lab off" "$lab" down; }
was_up=$("$lab" ssh echo yes </dev/null 2>/dev/null || true)
trap finish EXIT
"$lab" up

export ANSIBLE_COLLECTIONS_PATH=$work ANSIBLE_SSH_CONTROL_PATH_DIR=$work ANSIBLE_CONFIG=$work/ansible.cfg
version=$(sed -n 's/^version: //p' galaxy.yml)
step "Installing the artifact" ansible-galaxy collection install --force -p "$work" "dist/gopack-core-$version.tar.gz"
cd "$work"
cp ansible_collections/gopack/core/examples/{ansible.cfg,site.yml,remove.yml} .
echo "==> The whole set-up, in ansible.cfg"
sed 's/^/    /' ansible.cfg
play() { "$lab" run ansible-playbook --limit root "$1" </dev/null 2>&1; }
step "Clearing what an earlier demo left" play remove.yml

echo "==> Looking for Python on the host"
if "$lab" ssh 'command -v python python2 python3 || ls /usr/bin/python* 2>/dev/null' </dev/null; then
  echo "The host has a Python, and should not." >&2
  exit 1
fi
echo "    There is none."

echo "==> ansible root -m ping"
"$lab" run ansible root -m ping </dev/null 2>&1 | cat

echo "==> First run"
play site.yml | cat
echo "==> Second run"
play site.yml | tee second.log
grep -q ' changed=0 ' second.log || { echo "The second run changed something, and should not." >&2; exit 1; }

echo "==> What the host has now"
"$lab" ssh 'podman ps --filter name=example; podman pod ps --filter name=example
  systemctl list-units --no-legend example.service; lxc remote list --format csv | grep example' </dev/null
echo "==> The second run had changed=0."
