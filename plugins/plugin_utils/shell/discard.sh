# shellcheck shell=sh
# Removes the cached binary if it is damaged in a way that its size and date do not show.
: "${found=}"
if [ "$(sha256sum 2>/dev/null <"$found" || echo "${found##*/}  -")" != "${found##*/}  -" ] || ! "$found" --path; then
  rm -f "$found" "$found.ok" && echo "gopack-discarded $found"
fi
