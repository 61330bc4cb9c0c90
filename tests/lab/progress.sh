# shellcheck shell=bash
# step TITLE COMMAND...: runs a long command, showing dots as it works and its output only if it fails.
step() {
  local log worker status=0 ticks=0
  log=$(mktemp)
  printf '==> %s ' "$1" >&2
  "${@:2}" >"$log" 2>&1 </dev/null &
  worker=$!
  while kill -0 "$worker" 2>/dev/null; do
    sleep 0.2
    ((++ticks % 15)) || printf . >&2
  done
  wait "$worker" || status=$?
  if ((status == 0)); then echo " done" >&2; else echo " failed:" >&2; tail -n 40 "$log" >&2; fi
  rm -f "$log"
  return "$status"
}
