# shellcheck shell=sh
# Puts the binary on standard input (if $digest is set) and the name of the fall-back into $folder. Follows places.sh.
# Each file is renamed into place, so a task that is running the old binary goes on undisturbed.
: "${folder=}" "${digest=}" "${size=}" "${python=}" "${policy=}"
pending=$folder/.pending.$$
umask 022

refuse() {
  cat >/dev/null
  echo "gopack-refused $1"
  exit 0
}

# publish FILE TEXT
publish() {
  printf '%s\n' "$2" >"$pending" && mv -f "$pending" "$1"
}

nearest=$folder
while [ ! -d "${nearest:-/}" ]; do
  nearest=${nearest%/*}
done
private "${nearest:-/}" || refuse "another user could change $nearest"
mkdir -p "$folder" || refuse "cannot make $folder"
for abandoned in "$folder"/.pending.*; do
  kill -0 "${abandoned##*.}" 2>/dev/null || rm -f "$abandoned"
done
trap 'rm -f "$pending"' EXIT
trap 'exit 1' HUP TERM PIPE

if [ -n "$digest" ]; then
  [ ! -d "$folder/gopack" ] || refuse "$folder/gopack is a folder"
  cat >"$pending" || refuse "cannot write in $folder"
  if [ "$(wc -c <"$pending")" -ne "$size" ] ||
    [ "$(sha256sum 2>/dev/null <"$pending" || echo "$digest  -")" != "$digest  -" ]; then
    refuse "the upload arrived incomplete or damaged"
  fi
  { chmod 755 "$pending" && "$pending" --path >/dev/null; } || refuse "cannot run programs in $folder"
  sync "$pending" 2>/dev/null
  { mv -f "$pending" "$folder/gopack" && publish "$folder/gopack.sha256" "$digest"; } || refuse "cannot write in $folder"
fi
if [ -z "$python" ]; then
  rm -f "$folder/gopack.python" || refuse "cannot write in $folder"
elif [ "$python" != keep ]; then
  publish "$folder/gopack.python" "$python" || refuse "cannot write in $folder"
fi
if [ -z "$policy" ]; then
  rm -f "$folder/gopack.fallback" || refuse "cannot write in $folder"
else
  publish "$folder/gopack.fallback" "$policy" || refuse "cannot write in $folder"
fi
echo "gopack-installed $folder"
