# shellcheck shell=sh
# Where the binary may be kept on a host. Each script is sent as one line, because some login shells accept
# no more. So use no continuation lines and no here-documents, and put each comment on a line of its own.
: "${chosen=}" "${size=}"
uid=$(LC_ALL=C id -u)

# each_place FUNCTION: calls it on each place in turn, until it succeeds.
each_place() {
  if [ -n "$chosen" ]; then
    case $chosen in \~/*) chosen=$HOME${chosen#?} ;; esac
    "$1" "$chosen/gopack-$uid"
  else
    "$1" "${HOME:-/nonexistent}/.cache/gopack" || "$1" "/var/tmp/gopack-$uid" || "$1" "/tmp/gopack-$uid" ||
      "$1" "/run/user/$uid/gopack" || "$1" "/dev/shm/gopack-$uid"
  fi
}

# private FOLDER [FILE]: only we and root can change them or any folder above. Sets $real to the folder.
private() {
  real=$(cd -P "$1" 2>/dev/null && pwd) || return 1
  path=$real${2:+/$2}
  # Under `podman unshare`, root shows as the user 65534. So does every other user, so it counts only above the folder.
  outsider=${_CONTAINERS_ROOTLESS_UID:+65534} own=$#
  set -- /
  while [ "${#path}" -gt 1 ]; do
    set -- "$@" "$path"
    path=${path%/*}
  done
  # shellcheck disable=SC2012
  LC_ALL=C BLOCK_SIZE=1 LS_BLOCK_SIZE=1 ls -ldn "$@" | {
    while read -r mode _ owner _ bytes _; do
      case $owner in 0 | "$uid") ;; "$outsider") [ $# -gt "$own" ] || exit 1 ;; *) exit 1 ;; esac
      case $mode in d????????[tT]*) ;; ?????w* | ????????w*) exit 1 ;; -*) [ "$bytes" = "$size" ] || exit 1 ;; esac
      shift
    done
    [ $# = 0 ]
  }
}
