# shellcheck shell=bash
# The scripts of this folder run inside the lab, in the order of their names. SUITE is bookworm or forky.
ln -sf /dev/null /etc/systemd/system/docker-registry.service
apt-get install -y --no-install-recommends docker-registry strace time acl ca-certificates opendoas rsync \
  libexpat1 libffi8 libsqlite3-0 libyaml-0-2

# The Python modules that tests compare against run under /opt/peer/bin/python3, where Ansible does not look.
cd "$(mktemp -d)" || exit
python=$(apt-cache depends python3-minimal | grep -om1 'python3\.[0-9]*')
apt-get download {,lib}"$python-minimal" "lib$python-stdlib" \
  python3-{requests,urllib3,idna,certifi,chardet,charset-normalizer,six,yaml}
mkdir -p /opt/peer/bin
for package in *.deb; do dpkg -x "$package" /opt/peer; done
rm -r "$PWD"
ln -sf "../usr/bin/$python" /opt/peer/bin/python3
/opt/peer/bin/python3 -m compileall -q /opt/peer/usr/lib
