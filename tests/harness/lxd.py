"""What the LXD tests share: an image that starts in a moment, and clients that are revoked afterwards."""

import contextlib
import json
import uuid

from .lab import ADDRESS, SUITE

URL = f"https://{ADDRESS}:8443"
# Debian 12 has LXD with a trust password. Debian testing has Incus, which takes only tokens.
INCUS = SUITE == "forky"
CLIENT = "incus" if INCUS else "lxc"
SOCKET = f"/var/lib/{'incus' if INCUS else 'lxd'}/unix.socket"
PASSWORD = "secret"

INIT = """#!/bin/sh
trap 'exit 0' PWR TERM
trap 'reboot -f' INT
udhcpc -i eth0 -s /etc/lease -b >/dev/null 2>&1 &
while :; do sleep 1000 & wait $!; done
"""
LEASE = '#!/bin/sh\n[ "$1" != bound ] || ip addr add "$ip/$mask" dev "$interface"\n'


def client(config_dir=None):
    """The start of a shell command that runs lxc or incus, on the remotes in a folder that lxd_remote wrote."""
    if not config_dir:
        return CLIENT
    if not INCUS:
        return f"LXD_CONF={config_dir} lxc"
    # incus has the same files as lxc, but its own name for the protocol. It gets a copy that says so.
    script = (
        f'copy=$(mktemp -d); trap "rm -r $copy" EXIT; cp -a {config_dir}/. $copy; '
        'sed -i "s/protocol: lxd/protocol: incus/" $copy/config.yml; INCUS_CONF=$copy incus "$@"'
    )
    return f"sh -c '{script}' -"


def lxc(lab, command, check=True, config_dir=None):
    # The client reads a standard input that is no terminal as YAML.
    return lab.sh(f"{client(config_dir)} {command} </dev/null", check=check)


def token(lab, name):
    """What the client prints when it issues a token."""
    return lxc(lab, f"config trust add {name}" if INCUS else f"config trust add --name {name}")


def credential(lab, name=None):
    """The options with which lxd_remote enrols one client."""
    if INCUS:
        return {"token": token(lab, name or f"test-{uuid.uuid4().hex[:8]}").split()[-1]}
    return {"password": PASSWORD, "accept_certificate": True}


def query(lab, path):
    return json.loads(lxc(lab, f"query '{path}'"))


def server_fingerprint(lab):
    return query(lab, "/1.0")["environment"]["certificate_fingerprint"]


def trusted(lab):
    return {entry["fingerprint"]: entry for entry in query(lab, "/1.0/certificates?recursion=1")}


def revoke(lab, certificate):
    """Takes a client's certificate, in PEM, out of the trust store."""
    for fingerprint, entry in trusted(lab).items():
        if entry["certificate"].split() == certificate.split():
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
