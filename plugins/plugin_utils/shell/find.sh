# shellcheck shell=sh
# Sets $found to the cached binary for this machine, or reports a miss and exits.
: "${digest=}" "${real=}" "${machine=}"

# The stamp is made when the content is checked, so a binary that is newer has been written to since.
# shellcheck disable=SC3013
holds() {
  [ -x "$1/$digest" ] && [ -f "$1/$digest.ok" ] && ! [ "$1/$digest" -nt "$1/$digest.ok" ] && private "$1" "$digest"
}

if [ -z "$digest" ] || ! each_place holds; then
  [ -t 0 ] || cat >/dev/null
  ! command -v gzip >/dev/null || echo "gopack-has gzip"
  echo "gopack-miss $machine"
  exit 0
fi
# shellcheck disable=SC2034
found=$real/$digest
