# shellcheck shell=bash
# Adds the other package managers, and builds a repository of small packages for each in /srv/packages.
# Debian testing gets dnf5, zypper, pacman and pip. Debian 12 gets dnf 4, which runs on the peers' Python.
install_() { apt-get install -y --no-install-recommends "$@"; }
cd "$(mktemp -d)" || exit
work=$PWD top=/srv/packages
if [[ $SUITE == forky ]]; then
  # rpm depends on Python for scripts that the tests do not use, and the lab must stay without one.
  printf '%s\n' 'Package: lab-no-python' 'Version: 1' "Architecture: $(dpkg --print-architecture)" 'Multi-Arch: allowed' \
    'Provides: python3' 'Maintainer: Lab <lab@example.org>' 'Description: empty' | install -D /dev/stdin empty/DEBIAN/control
  dpkg-deb -b empty empty.pkg && dpkg -i empty.pkg
  install_ rpm createrepo-c dnf5 zypper pacman-package-manager
  rm -f /etc/dnf/libdnf5-plugins/*.conf /etc/zypp/systemCheck
  python=$(basename "$(readlink /opt/peer/bin/python3)")
  apt-get download python3-{libdnf5,pip,pip-whl,packaging} "$python-venv" "lib$python"
  ln -sf "$python" /opt/peer/usr/bin/python3
else
  install_ rpm createrepo-c libdnf2 libcomps0
  apt-get download dnf dnf-data python3-{dnf,libdnf,hawkey,libcomps,rpm,gpg,distutils} libpython3.11
  printf '#!/bin/sh\nexec /opt/peer/bin/python3 /opt/peer/usr/bin/dnf-3 "$@"\n' | install -m 755 /dev/stdin /usr/local/bin/dnf-3
fi
for package in *.deb; do dpkg -x "$package" /opt/peer; done
ln -sf /opt/peer/usr/lib/*/libpython3*.so.1.0 /usr/local/lib/
ln -sfT /opt/peer/usr/share/python-wheels /usr/share/python-wheels
ldconfig
/opt/peer/bin/python3 -m compileall -q /opt/peer/usr/lib/python3 >/dev/null || true
rm -rf $top/{rpm,pacman,pip}
mkdir -p $top/rpm/{now,next,loose} $top/{pacman,pip} /etc/{rpm,yum.repos.d,dnf/vars}
echo 1 >/etc/dnf/vars/releasever
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros.lab

# rpm_ FOLDER NAME VERSION [TAG...]
rpm_() {
  printf '%s\n' "Name: $2" "Version: $3" 'Release: 1' 'Summary: for tests' 'License: MIT' 'BuildArch: noarch' "${@:4}" \
    %description '%install' "mkdir -p %{buildroot}/opt/pk; echo $3 >%{buildroot}/opt/pk/$2" %files "/opt/pk/$2" >spec
  rpmbuild --quiet -bb -D "_topdir $work" -D "_rpmdir $top/rpm/$1" -D "_rpmfilename $2-$3.rpm" -D '__os_install_post %nil' spec
}
for version in 1.0 1.1 2.0; do rpm_ now pk-one $version; done
rpm_ next pk-one 3.0
rpm_ now pk-lib 1.0
rpm_ now pk-extra 1.0 'Epoch: 2'
rpm_ now pk-app 1.0 'Requires: pk-lib' 'Recommends: pk-extra'
rpm_ now pk-mta 1.0 'Provides: pk-mail'
rpm_ now pk-rival 1.0 'Conflicts: pk-one'
rpm_ now pk-broken 1.0 'Requires: pk-nowhere'
rpm_ now pk-cut 1.0
rpm_ now pk-a-name-that-is-far-too-long-for-one-line-of-a-table 1.0
for version in 1.0 2.0; do rpm_ loose pk-local $version 'Requires: pk-lib'; done
rpm_ loose base 1.0
export GNUPGHOME=$top/gnupg
rpmsign --addsign -D '__gpg /usr/bin/gpg' -D "_gpg_name $(cat $top/signer.fingerprint)" $top/rpm/*/*.rpm >/dev/null
rpm_ loose pk-unsigned 1.0
echo '<comps><group><id>pk-tools</id><name>Small Tools</name><packagelist><packagereq type="mandatory">pk-mta</packagereq>
  <packagereq type="default">pk-lib</packagereq></packagelist></group></comps>' >comps.xml
createrepo_c -q -g "$work/comps.xml" $top/rpm/now
createrepo_c -q $top/rpm/next
for part in now next; do gpg --armor --detach-sign -u signer@example.org $top/rpm/$part/repodata/repomd.xml; done
gpgconf --kill all
truncate -s 300 $top/rpm/now/pk-cut-1.0.rpm

# `use-rpm` empties the RPM database, and gives dnf and zypper the repository. With `off` they get none.
install -m 755 /dev/stdin $top/use-rpm <<'SCRIPT'
#!/bin/bash -e
rm -rf /opt/pk /var/lib/{rpm,dnf,zypp} /usr/lib/sysimage/{rpm/*,libdnf5} /var/cache/{dnf,libdnf5,zypp} /etc/{yum.,zypp/}repos.d/*
[[ $1 != off ]] || exit 0
mkdir -p /etc/zypp/repos.d
rpm --import /srv/packages/signer.asc
# zypper cannot read a database that has lost its last package.
rpm --install --justdb /srv/packages/rpm/loose/base-1.0.rpm 2>/dev/null
printf '[%s]\nname=pk\nbaseurl=file:///srv/packages/rpm/%s\nenabled=%s\ngpgcheck=1\n' now now 1 next next 0 |
  tee /etc/zypp/repos.d/pk.repo >/etc/yum.repos.d/pk.repo
SCRIPT
[[ $SUITE == forky ]] || exit 0

# pacman_ NAME VERSION [DEPENDENCY [GROUP]]
pacman_() {
  local file=$1-$2-any.pkg.tar.gz
  rm -rf tree
  mkdir -p tree/opt/pk "db/$1-$2"
  echo "$2" >"tree/opt/pk/$1"
  printf '%s\n' "pkgname = $1" "pkgver = $2" 'arch = any' ${3:+"depend = $3"} ${4:+"group = $4"} >tree/.PKGINFO
  tar -C tree -czf "$top/pacman/$file" .PKGINFO opt
  printf '%%%s%%\n%s\n\n' FILENAME "$file" NAME "$1" VERSION "$2" ARCH any CSIZE "$(stat -c%s "$top/pacman/$file")" \
    SHA256SUM "$(sha256sum "$top/pacman/$file" | cut -d' ' -f1)" ${3:+DEPENDS "$3"} ${4:+GROUPS "$4"} >"db/$1-$2/desc"
}
pacman_ pk-one 1.0-1
pacman_ base 1-1 '' system
pacman_ base-lib 1-1
rm -r db
pacman_ pk-one 2.0-1
pacman_ pk-lib 1.0-1
pacman_ pk-app 1.0-1 pk-lib
pacman_ pk-broken 1.0-1 pk-nowhere
pacman_ pk-hammer 1.0-1 '' pk-tools
pacman_ pk-saw 1.0-1 '' pk-tools
(cd db && tar -czf $top/pacman/pk.db -- *)
install -m 755 /dev/stdin $top/use-pacman <<'SCRIPT'
#!/bin/bash -e
rm -rf /opt/pk /var/lib/pacman /var/cache/pacman/pkg/*
mkdir /var/lib/pacman
printf '[options]\nSigLevel = Never\nDisableSandbox\n[pk]\nServer = file:///srv/packages/pacman\n' >/etc/pacman.conf
# The Python module fails unless there is a package, a dependency and a group.
pacman --upgrade --dbonly --noconfirm /srv/packages/pacman/base-* >/dev/null 2>&1
pacman --database --asdeps base-lib >/dev/null 2>&1
[[ $1 == off ]] || pacman --sync --refresh >/dev/null
SCRIPT

/opt/peer/bin/python3 - <<'PYTHON'
from zipfile import ZipFile

for name, version, needs in ("pk_one", "1.0", ""), ("pk_one", "2.0", ""), ("pk_app", "1.0", "Requires-Dist: pk-one\n"):
    with ZipFile(f"/srv/packages/pip/{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")
PYTHON
