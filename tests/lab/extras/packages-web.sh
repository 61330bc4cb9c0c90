# shellcheck shell=bash
# Keeps what examples/web-server.yml installs on a fresh host in /srv/packages/web, as two signed repositories:
# one in the place of Debian's, and one in the place of that of nginx.
[[ $SUITE == bookworm ]] || exit 0
top=/srv/packages/web
rm -rf $top
mkdir -p $top/{debian,nginx,partial}
cd $top || exit
tar -xOf /srv/deb.tar ./var/lib/dpkg/status >status
apt-get install -y --download-only --no-install-recommends -o Dir::State::status=$top/status -o Dir::Cache::archives=$top \
  -o Dir::Cache::pkgcache= openssh-server ca-certificates cron iptables iptables-persistent locales sudo tzdata nginx
mv nginx*.deb nginx/
mv ./*.deb debian/
export GNUPGHOME=/srv/packages/gnupg
digest() { sha256sum "$1" | cut -d' ' -f1; }
for part in debian nginx; do
  cd $top/$part || exit
  index=$part/binary-$(dpkg --print-architecture)/Packages
  for package in *.deb; do
    # A percent sign in a file's name would be read as an escape in its URL.
    [[ $package != *%* ]] || { mv "$package" "${package//%/}" && package=${package//%/}; }
    dpkg-deb -f "$package"
    printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$package" "$(stat -c%s "$package")" "$(digest "$package")"
  done | install -Dm 644 /dev/stdin "dists/$SUITE/$index"
  cd "dists/$SUITE" || exit
  printf '%s\n' "Suite: $SUITE" "Components: $part" 'Date: Wed, 01 Jan 2025 00:00:00 UTC' SHA256: \
    " $(digest "$index") $(stat -c%s "$index") $index" | gpg --clearsign -u signer@example.org >InRelease
done
gpgconf --kill all
