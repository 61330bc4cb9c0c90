# shellcheck shell=bash
# Builds a signed apt repository of small packages, whose names begin with pk-, in /srv/packages/apt.
apt-get install -y --no-install-recommends gpg gpg-agent
cd "$(mktemp -d)" || exit
apt-get download python3-apt python3-debian python-apt-common distro-info-data debconf-utils
for package in *.deb; do dpkg -x "$package" /opt/peer; done
rm ./*.deb
ln -sfT /opt/peer/usr/share/python-apt /usr/share/python-apt
ln -sfT /opt/peer/usr/share/distro-info /usr/share/distro-info

top=/srv/packages
rm -rf $top/apt
mkdir -p $top/apt/pool/{now,next} $top/apt/loose
export GNUPGHOME=$top/gnupg
if [[ ! -d $GNUPGHOME ]]; then
  mkdir -m 700 $GNUPGHOME
  for key in signer other; do gpg --batch --passphrase '' --quick-gen-key "$key@example.org" rsa2048 sign never; done
  gpg --batch --passphrase '' --faked-system-time 20200101T000000 --quick-gen-key expired@example.org ed25519 sign 1d
fi
for key in signer other expired; do
  gpg --export "$key@example.org" >$top/$key.gpg
  gpg --export --armor "$key@example.org" >$top/$key.asc
  gpg --with-colons --show-keys $top/$key.gpg | awk -F: '$1 == "fpr" {print $10}' >$top/$key.fingerprint
done

# deb FOLDER NAME VERSION [FIELD...]
deb() {
  rm -rf tree
  mkdir -p tree/{DEBIAN,etc}
  printf '%s\n' "Package: $2" "Version: $3" 'Architecture: all' 'Section: misc' 'Maintainer: Lab <lab@example.org>' \
    'Description: for tests' "${@:4}" >tree/DEBIAN/control
  echo "$3" >"tree/etc/$2.conf"
  echo "/etc/$2.conf" >tree/DEBIAN/conffiles
  [[ -z ${POSTINST:-} ]] || printf '#!/bin/sh\n%s\n' "$POSTINST" | install -m 755 /dev/stdin tree/DEBIAN/postinst
  dpkg-deb -Zgzip -b tree "$top/apt/$1/${2}_$3_all.deb"
}
for version in 1.0 1.1 2.0; do deb pool/now pk-one $version; done
deb pool/next pk-one 3.0
deb pool/now pk-lib 1.0
deb pool/now pk-extra 1.0
deb pool/now pk-app 1.0 'Depends: pk-lib' 'Recommends: pk-extra'
deb pool/now pk-mta 1.0 'Provides: pk-mail, pk-either'
deb pool/now pk-relay 1.0 'Provides: pk-either'
deb pool/now pk-rival 1.0 'Conflicts: pk-one'
deb pool/now pk-broken 1.0 'Depends: pk-nowhere'
deb pool/now pk-cut 1.0
POSTINST='/usr/sbin/policy-rc.d x start; echo $? >/run/pk-policy' deb pool/now pk-service 1.0
POSTINST='test -e /run/pk-works' deb pool/now pk-fails 1.0
for version in 1.0 2.0; do deb loose pk-local $version 'Depends: pk-lib' 'Recommends: pk-extra'; done
deb loose pk-needy 1.0 'Depends: pk-nowhere'
deb loose pk-hostile 1.0 'Conflicts: pk-one'

cd $top/apt || exit
digest() { sha256sum "$1" | cut -d' ' -f1; }
for suite in now next; do
  mkdir -p dists/$suite/main/{binary-all,source}
  for package in "pool/$suite"/*.deb; do
    dpkg-deb -f "$package"
    printf 'Filename: %s\nSize: %s\nSHA256: %s\n\n' "$package" "$(stat -c%s "$package")" "$(digest "$package")"
  done >dists/$suite/main/binary-all/Packages
  printf '%s\n' 'Package: pk-one' 'Binary: pk-one' 'Version: 2.0' 'Build-Depends: pk-lib' 'Directory: pool' \
    >dists/$suite/main/source/Sources
  {
    printf '%s\n' 'Origin: Lab' "Suite: $suite" 'Components: main' 'Architectures: all' 'Date: Wed, 01 Jan 2025 00:00:00 UTC'
    [[ $suite == now ]] || echo 'NotAutomatic: yes'
    echo SHA256:
    for index in main/binary-all/Packages main/source/Sources; do
      echo " $(digest dists/$suite/$index) $(stat -c%s dists/$suite/$index) $index"
    done
  } | gpg --clearsign -u signer@example.org >dists/$suite/InRelease
done
truncate -s 300 pool/now/pk-cut_1.0_all.deb
gpgconf --kill all

# `use-apt` shows apt this repository alone, with none of its packages installed. `use-apt off` brings Debian's back.
install -m 755 /dev/stdin $top/use-apt <<'SCRIPT'
#!/bin/bash -e
dpkg-query -Wf '${Package}\n' 'pk-*' 2>/dev/null | xargs -r dpkg --purge --force-all >/dev/null 2>&1
rm -rf /etc/apt/{apt.conf.d,sources.list.d,preferences.d,keyrings}/pk* /etc/apt/trusted.gpg /var/lib/apt/pk /run/pk-*
[[ $1 != off ]] || exit 0
mkdir -p /var/lib/apt/pk/{lists,cache/archives}/partial
printf '%s\n' 'Dir::Etc::sourcelist "sources.list.d/pk.main";' 'Dir::State::lists "pk/lists";' 'Dir::Cache "var/lib/apt/pk/cache";' \
  'Dir::State::extended_states "pk/extended_states";' 'APT::Build-Essential "base-files";' >/etc/apt/apt.conf.d/pk
printf '%s [signed-by=/srv/packages/signer.asc] copy:/srv/packages/apt %s main\n' deb now deb next deb-src now \
  >/etc/apt/sources.list.d/pk.main
apt-get update -qq
SCRIPT
