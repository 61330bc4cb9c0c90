---
# The lab's timedated has no capabilities, so it cannot touch the shared clock. `hwclock` is tested with a script in Go.
module: community.general.timezone
once: test -z "$(systemctl show -P CapabilityBoundingSet systemd-timedated)"
cleanup: test -z "$(systemctl show -P CapabilityBoundingSet systemd-timedated)" && timedatectl set-timezone Etc/UTC
observe: readlink -f /etc/localtime; cat /etc/timezone
cases:
  - {args: {name: Asia/Tokyo}, does: changed}
  - {args: {name: Etc/UTC, hwclock: UTC}, does: ok}
  - {args: {name: Mars/Olympus}, does: failed, says: 'given timezone "Mars/Olympus" is not available'}
  - {args: {name: Asia/Tokyo}, user: core, does: failed}
