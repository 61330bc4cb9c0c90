# shellcheck shell=sh
# Installs the binary on standard input in the first usable place that is not listed in $full.
# The input is compressed if $gzipped is set.
: "${digest=}" "${size=}" "${real=}" "${full=}" "${gzipped=}"

usable() {
  case $full in *"<$1>"*) return 1 ;; esac
  place=$1 nearest=$1
  while [ ! -d "${nearest:-/}" ]; do
    nearest=${nearest%/*}
  done
  if ! private "${nearest:-/}"; then
    echo "gopack-refused $1 (another user could change it)"
  elif ! { (umask 022 && mkdir -p "${1%/*}" && umask 077 && mkdir -p "$1") && private "$1" &&
    (umask 077 && : >"$real/upload.$$"); } 2>/dev/null; then
    echo "gopack-refused $1 (not writable)"
  elif ! { chmod 700 "$real/upload.$$" && "$real/upload.$$"; } 2>/dev/null; then
    rm -f "$real/upload.$$"
    echo "gopack-refused $1 (mounted noexec)"
  else
    return 0
  fi
  return 1
}

# It fails only if it cannot write. Damage shows in the size or the hash.
receive() {
  if [ -n "$gzipped" ]; then
    gzip -dc | cat
  else
    cat
  fi
}

if each_place usable; then
  upload=$real/upload.$$
  trap 'rm -f "$upload"' EXIT
  trap 'exit 1' HUP TERM PIPE
  if ! receive >"$upload"; then
    echo "gopack-full $place"
  elif [ "$(wc -c <"$upload")" -ne "$size" ] ||
    [ "$(sha256sum 2>/dev/null <"$upload" || echo "$digest  -")" != "$digest  -" ]; then
    echo "the upload arrived incomplete or damaged" >&2
  else
    "$upload" --install "$digest" && echo "gopack-installed $real"
  fi
fi
cat >/dev/null
