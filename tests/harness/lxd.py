"""What the LXD tests share: an image that starts in a moment, and clients that are revoked afterwards."""

import contextlib
import json
import uuid

from .lab import ADDRESS, SUITE

URL = f"https://{ADDRESS}:8443"
# Debian 12 has LXD with a trust password. Debian testing has Incus, which takes only tokens.
INCUS = SUITE == "forky"
ENGINE = "incus" if INCUS else "lxd"
CLIENT = "incus" if INCUS else "lxc"
SOCKET = f"/var/lib/{ENGINE}/unix.socket"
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


def tiny_tarball(lab, alias):
    """Makes an image of Busybox with a DHCP client and a user `app`, and returns its path, in a folder of its own."""
    work = f"/tmp/{alias}"
    lab.sh(f"rm -rf {work}; mkdir -p {work} && cp -a /srv/bb {work}/rootfs")
    lab.put(f"{work}/rootfs/sbin/init", INIT, mode="755")
    lab.put(f"{work}/rootfs/etc/lease", LEASE, mode="755")
    lab.sh(f"""set -e; cd {work}/rootfs; mkdir -p root home/app proc sys dev; chmod 1777 tmp; chown 1000:1000 home/app
        printf 'root:x:0:0::/root:/bin/sh\\napp:x:1000:1000::/home/app:/bin/sh\\n' >etc/passwd
        printf 'root:x:0:\\napp:x:1000:\\n' >etc/group; cd ..
        printf 'architecture: %s\\ncreation_date: 1\\nproperties: {{os: {alias}}}\\n' "$(uname -m)" >metadata.yaml
        tar cf image.tar metadata.yaml rootfs""")
    return f"{work}/image.tar"


@contextlib.contextmanager
def tiny_image(lab, alias):
    """That image, on the lab's server."""
    lxc(lab, f"image delete {alias}", check=False)
    lxc(lab, f"image import {tiny_tarball(lab, alias)} --alias {alias}")
    lab.sh(f"rm -rf /tmp/{alias}")
    try:
        yield alias
    finally:
        lxc(lab, f"image delete {alias}")


class EmptyServer:
    """One more server on the lab's host, never initialised, that runs while the `with` block lasts."""

    def __init__(self, lab, name):
        self.lab, self.unit, self.dir = lab, f"empty-{name}", f"/var/lib/empty-{name}"
        self.env = {f"{ENGINE.upper()}_DIR": self.dir}

    def __enter__(self):
        self.remove()
        daemon = "/usr/libexec/incus/incusd" if INCUS else "/usr/bin/lxd"
        variable = f"{ENGINE.upper()}_DIR={self.dir}"
        path = "PATH=/usr/libexec/incus:/usr/sbin:/usr/bin:/sbin:/bin"
        self.lab.sh(f"""set -e; mkdir -m 711 {self.dir}
            systemd-run --collect -u {self.unit} -p Delegate=yes -E {variable} -E {path} {daemon}
            {variable} {daemon} waitready --timeout 120""")
        return self

    def __exit__(self, *_):
        self.remove()

    def remove(self):
        client = f"{ENGINE.upper()}_DIR={self.dir} timeout 60 {CLIENT}"
        self.lab.sh(f"""exec </dev/null; if systemctl is-active {self.unit}; then
            for name in $({client} list -c n -f csv); do {client} stop -f $name; done
            bridges=$({client} network list -f csv | grep ,YES, | cut -d, -f1)
            systemctl kill -s KILL {self.unit}; systemctl stop {self.unit}
            for name in $bridges; do ip link delete $name; done; fi
            findmnt -rno TARGET | grep ^{self.dir}/ | sort -r | xargs -rn1 umount -l
            rm -rf --one-file-system {self.dir}""")

    def lxc(self, command, check=True):
        return self.lab.sh(f"{ENGINE.upper()}_DIR={self.dir} {CLIENT} {command} </dev/null", check=check)

    def query(self, path):
        return json.loads(self.lxc(f"query '{path}'"))


def settles(lab, module, args, *actions, env=None):
    """Check mode foresees the actions and leaves them to a real run, after which there are none."""
    for check, expected in ((True, actions), (False, actions), (False, ())):
        result = lab.module(module, args, check=check, diff=True, env=env)
        assert not result["failed"], result["msg"]
        assert (result["actions"], result["changed"]) == (list(expected), bool(expected)), (args, check)
    assert "diff" not in result or result["diff"]["before"] == result["diff"]["after"]
    return result


def refused(lab, module, args, *phrases, env=None):
    """The task fails with each of the phrases, and reports no change."""
    result = lab.module(module, args, env=env)
    assert result["failed"] and not result["changed"], result
    assert all(phrase in result["msg"] for phrase in phrases), result["msg"]
