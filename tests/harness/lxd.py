"""What the LXD tests share: an image that starts in a moment, and clients that are revoked afterwards."""

import contextlib
import json

from .lab import ADDRESS

URL = f"https://{ADDRESS}:8443"
PASSWORD = "secret"

INIT = """#!/bin/sh
trap 'exit 0' PWR TERM
trap 'reboot -f' INT
udhcpc -i eth0 -s /etc/lease -b >/dev/null 2>&1 &
while :; do sleep 1000 & wait $!; done
"""
LEASE = '#!/bin/sh\n[ "$1" != bound ] || ip addr add "$ip/$mask" dev "$interface"\n'


def lxc(lab, command, check=True):
    # lxc reads a standard input that is no terminal as YAML.
    return lab.sh(f"lxc {command} </dev/null", check=check)


def query(lab, path):
    return json.loads(lxc(lab, f"query '{path}'"))


def server_fingerprint(lab):
    return query(lab, "/1.0")["environment"]["certificate_fingerprint"]


def trusted(lab):
    return {client["fingerprint"]: client for client in query(lab, "/1.0/certificates?recursion=1")}


def revoke(lab, certificate):
    """Takes a client's certificate, in PEM, out of the trust store."""
    for fingerprint, client in trusted(lab).items():
        if client["certificate"].split() == certificate.split():
            lxc(lab, f"config trust remove {fingerprint}")


@contextlib.contextmanager
def tiny_image(lab, alias):
    """Busybox with a DHCP client and a user `app`."""
    work = f"/tmp/{alias}"
    lab.sh(f"rm -rf {work}; mkdir -p {work} && cp -a /srv/bb {work}/rootfs")
    lab.put(f"{work}/rootfs/sbin/init", INIT, mode="755")
    lab.put(f"{work}/rootfs/etc/lease", LEASE, mode="755")
    lab.sh(f"""set -e; cd {work}/rootfs; mkdir -p root home/app proc sys dev; chmod 1777 tmp; chown 1000:1000 home/app
        printf 'root:x:0:0::/root:/bin/sh\\napp:x:1000:1000::/home/app:/bin/sh\\n' >etc/passwd
        printf 'root:x:0:\\napp:x:1000:\\n' >etc/group; cd ..
        printf 'architecture: %s\\ncreation_date: 1\\nproperties: {{os: {alias}}}\\n' "$(uname -m)" >metadata.yaml
        tar cf image.tar metadata.yaml rootfs""")
    lxc(lab, f"image delete {alias}", check=False)
    lxc(lab, f"image import {work}/image.tar --alias {alias}")
    lab.sh(f"rm -rf {work}")
    try:
        yield alias
    finally:
        lxc(lab, f"image delete {alias}")
