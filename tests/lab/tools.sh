#!/usr/bin/env bash
# Installs what is lacking, from Debian and conda-forge.
#
#   tools.sh lab            what builds and boots the lab
#   tools.sh ansible        any ansible-core: Debian's, if there is none
#   tools.sh debian         Debian's ansible-core 2.14, pytest and the arm64 emulator
#   tools.sh bench          lxc, for the Python connection that the benchmark times
#   tools.sh core VERSION   an ansible-core from conda-forge; 2.20 brings older peers, molecule and the linters
#   tools.sh newest         Debian testing's ansible-core, Python collections and Mitogen; needs core 2.20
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

# Debian testing has the newest Ansible. Its packages are only unpacked, and run on the Python of core 2.20.
newest() {
  local prefix=$tools/ansible-newest python=$tools/ansible-2.20/bin/python3 work package program
  work=$(mktemp -d)
  mkdir -p "$work"/{lists/partial,debs}
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(debian_mirror) forky main" >"$work/sources.list"
  local apt=(apt-get -qq -o APT::Sandbox::User=root -o "Dir::State::lists=$work/lists" -o Dir::State::status=/dev/null
    -o "Dir::Cache=$work" -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=/dev/null)
  "${apt[@]}" update || return
  (cd "$work/debs" && "${apt[@]}" download ansible-core ansible ansible-mitogen python3-mitogen) || return
  rm -rf "$prefix"
  mkdir -p "$prefix"/{bin,lib}
  for package in "$work"/debs/*.deb; do dpkg -x "$package" "$work/root" || return; done
  mv "$work"/root/usr/lib/python3/dist-packages/{ansible_collections,ansible_mitogen,mitogen} "$prefix/lib/"
  mv "$work/root/usr/lib/python3/dist-packages" "$prefix/core"
  for program in "$work"/root/usr/bin/ansible*; do
    [[ -f $program ]] || continue
    sed "1c#!$python\nimport sys; sys.path.insert(0, '$prefix/core')" "$program" |
      install -m 755 /dev/stdin "$prefix/bin/${program##*/}"
  done
  "$python" -m compileall -q "$prefix"/{core,lib/mitogen,lib/ansible_mitogen} >/dev/null || true
  basename -a "$work"/debs/*.deb >"$prefix/.packages"
  rm -rf "$work"
}

debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' | grep -m1 '/debian/$'
}

case ${1:-} in
  lab) debian debootstrap systemd-container iproute2 openssh-client ;;
  ansible) debian xz-utils && { command -v ansible-galaxy >/dev/null || debian ansible-core; } ;;
  debian) debian ansible-core xz-utils python3-pytest python3-pytest-xdist qemu-user-static git rsync sshpass ;;
  bench) debian lxd-client ;;
  core) core "$2" ;;
  newest) [[ -f $tools/ansible-newest/.packages ]] || step "Installing Debian testing's Ansible" newest ;;
  *) sed -n '2,9s/^# \?//p' "$0" >&2; exit 2 ;;
esac
