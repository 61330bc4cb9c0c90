# shellcheck shell=sh
# Removes what gopack has put on this host: for all users if we are root, and else our own.
: "${prefix=}" "${chosen=}" "${check=}" "${own_only=}"
uid=$(LC_ALL=C id -u)
if [ "$uid" != 0 ] && [ -z "$own_only" ]; then
  echo "gopack-needs root"
  exit 0
fi

# with_user FUNCTION UID HOME: calls it on each folder of that user.
with_user() {
  case $chosen in \~/*) cache=$3${chosen#?} ;; *) cache=${chosen:-/tmp} ;; esac
  for folder in "$3/.cache/gopack" "$3/.gopack" "$3/.local/state/gopack" "$cache/gopack-$2" "/run/user/$2/gopack"; do
    owned_by "$2" "$folder" && "$1" "$folder"
  done
  for folder in /var/tmp/gopack- /tmp/gopack- /dev/shm/gopack- /tmp/gopack-locks-; do
    owned_by "$2" "$folder$2" && "$1" "$folder$2"
  done
}

# A link in a user's home must not make root remove what is another's.
owned_by() {
  # shellcheck disable=SC2012
  [ -d "$2" ] && LC_ALL=C ls -ldn "$2" | { read -r _ _ owner _ && [ "$owner" = "$1" ]; }
}

each_folder() {
  if [ "$uid" = 0 ]; then
    { getent passwd 2>/dev/null || cat /etc/passwd; } | while IFS=: read -r _ _ id _ _ home _; do
      with_user "$1" "$id" "$home"
    done
    for folder in /var/lib/gopack /run/gopack /var/tmp/gopack-[0-9]* /tmp/gopack-[0-9]* /tmp/gopack-locks-[0-9]*; do
      case $folder in /*/gopack-*[!0-9]) ;; *) [ -d "$folder" ] && "$1" "$folder" ;; esac
    done
  else
    with_user "$1" "$uid" "$HOME"
  fi
}

# A journal, or a note of release 0.1, means that a change has begun and not ended.
report_pending() {
  for file in "$1"/journal/*.undo "$1"/journal/*.done "$1"/*.undo "$1"/*.done "$1"/container-*.json "$1"/container-*.note; do
    [ -f "$file" ] && echo "gopack-pending $(sed -n '1s/^{"resource":"\([^"]*\)".*/\1, in /p' "$file")$file"
  done
  grep -sl '"undo":' "$1"/units/*.json "$1"/global-units/*.json | sed 's/^/gopack-pending /'
}

remove() {
  if [ -n "$check" ] || rm -rf "$1"; then
    echo "gopack-removed $1"
  else
    echo "gopack-stuck $1"
  fi
}

pending=$(each_folder report_pending)
if [ -n "$pending" ]; then
  echo "$pending"
  exit 0
fi
each_folder remove
if [ "$uid" = 0 ] && [ -e "$prefix/bin/gopack" ]; then
  for file in gopack gopack.sha256 gopack.python gopack.fallback; do
    [ -e "$prefix/bin/$file" ] && remove "$prefix/bin/$file"
  done
  # Another prefix, such as /usr/local, is not ours alone.
  case $check$prefix in /*/gopack) rm -f "$prefix"/bin/.pending.* && rmdir "$prefix/bin" "$prefix" 2>/dev/null ;; esac
fi
echo "gopack-done yes"
