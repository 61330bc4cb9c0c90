#!/usr/bin/env bash
# Installs what is lacking, from Debian and conda-forge.
#
#   tools.sh lab            what builds and boots the lab
#   tools.sh ansible        any ansible-core: Debian's, if there is none
#   tools.sh debian         Debian's ansible-core 2.14, Mitogen, pytest and the arm64 emulator
#   tools.sh bench          lxc, for the Python connection that the benchmark times
#   tools.sh core VERSION   an ansible-core from conda-forge; 2.20 brings the peers, molecule and the linters
set -euo pipefail
# shellcheck source=tests/lab/progress.sh
. "$(dirname "$0")/progress.sh"
tools=${XDG_CACHE_HOME:-$HOME/.cache}/gopack-tools

apt_install() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "$@"
}

debian() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  [[ $EUID == 0 ]] || { echo "root is needed to install: ${missing[*]}" >&2; return 1; }
  step "Installing ${missing[*]}" apt_install "${missing[@]}"
}

core() {
  local prefix=$tools/ansible-$1 packages=("ansible-core=$1")
  # These do not run on the newest Python.
  [[ $1 != 2.1[56] ]] || packages+=(python=3.11)
  [[ $1 != 2.20 ]] || packages=(ansible=13.4.0 ansible-lint molecule pytest pytest-xdist mypy ruff shellcheck)
  [[ $(cat "$prefix/.packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
  rm -rf "$prefix"
  step "Installing ${packages[*]}" micromamba create -qy -p "$prefix" -c conda-forge "${packages[@]}"
  echo "${packages[*]}" >"$prefix/.packages"
}

case ${1:-} in
  lab) debian debootstrap systemd-container iproute2 openssh-client ;;
  ansible) command -v ansible-galaxy >/dev/null || debian ansible-core ;;
  debian) debian ansible-core ansible-mitogen python3-pytest python3-pytest-xdist qemu-user-static git ;;
  bench) debian lxd-client ;;
  core) core "$2" ;;
  *) sed -n '2,8s/^# \?//p' "$0" >&2; exit 2 ;;
esac
