#!/bin/sh
# Returns when systemd has finished booting, or at once where it is not the init.
# The first process may still be a shell that is about to become systemd, so its whole command line counts.
command -v systemctl >/dev/null || exit 0
case " $(tr '\0' ' ' </proc/1/cmdline)" in
  *[/\ ]init\ * | *[/\ ]systemd\ *) ;;
  *) [ -d /run/systemd/system ] || exit 0 ;;
esac
waited=0
while [ "$waited" -lt 600 ]; do
  state=$(systemctl is-system-running 2>&1)
  case $state in running | degraded) exit 0 ;; esac
  sleep 0.2
  waited=$((waited + 1))
done
echo "systemd has not booted after two minutes: $state"
systemctl list-jobs --no-pager
exit 1
