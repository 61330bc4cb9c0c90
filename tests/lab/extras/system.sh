# shellcheck shell=bash
apt-get install -y --no-install-recommends cron locales tzdata git libcap2-bin e2fsprogs

# The kernel is shared with the machine outside. Without capabilities, timedated changes files and leaves the clock alone.
mkdir -p /etc/systemd/system/systemd-timedated.service.d
printf '[Service]\nCapabilityBoundingSet=\n' >/etc/systemd/system/systemd-timedated.service.d/lab.conf

# A fresh host has none of these programs. Only the Python modules get them, in /opt/peer/usr/bin.
cd "$(mktemp -d)" || exit
apt-get download unzip zip xz-utils zstd bzip2
for package in *.deb; do dpkg -x "$package" unpacked; done
mkdir -p /opt/peer/usr/bin
cp -a unpacked/usr/bin/. /opt/peer/usr/bin/
[[ ! -d unpacked/bin ]] || cp -a unpacked/bin/. /opt/peer/usr/bin/
rm -r "$PWD"
