# shellcheck shell=sh
# Reports what the host is, and whether $prefix already holds this binary and this fall-back. Follows places.sh.
: "${prefix=}" "${digest=}" "${machine=}" "${python=}" "${policy=}" "${uid=}"
echo "gopack-machine $machine"
echo "gopack-user $uid"
# Outside the user's home, only root's files will do.
case $prefix in \~/*) prefix=${HOME%/}${prefix#?} ;; *) uid=0 ;; esac
binary=$prefix/bin/gopack
echo "gopack-binary $binary"

# The stamp is made when the content is checked, so a binary that is newer has been written to since.
# shellcheck disable=SC3013
if [ -x "$binary" ] && read -r stamp 2>/dev/null <"$binary.sha256" && [ "$stamp" = "$digest" ] &&
  ! [ "$binary" -nt "$binary.sha256" ] && private "$prefix/bin" gopack; then
  echo "gopack-current binary"
fi
if { [ "$python" = keep ] || [ "$(cat "$binary.python" 2>/dev/null)" = "$python" ]; } &&
  [ "$(cat "$binary.fallback" 2>/dev/null)" = "$policy" ]; then
  echo "gopack-current python"
fi
