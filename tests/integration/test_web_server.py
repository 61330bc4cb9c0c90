"""examples/web-server.yml, on a fresh Debian with only sshd added. That is a container, with its own network."""

import json
import shlex

import pytest
from harness.lab import ADDRESS, KEY, SSH_OPTIONS
from harness.tools import ROOT, need_peers

pytestmark = [pytest.mark.engines, pytest.mark.only_on("bookworm")]

REMOVE = "podman rm -f -t0 web-server; pkill -F /run/web-server.pid; rm -f /run/web-server.pid"
PREPARE = """
until systemctl is-system-running 2>&1 | grep -qE '^(running|degraded)'; do sleep 0.2; done
mkdir -p /root/.ssh && cat >/root/.ssh/authorized_keys
echo 'deb [signed-by=/srv/packages/signer.asc] file:/srv/packages/web/debian bookworm debian' >/etc/apt/sources.list
echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/fast
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends openssh-server
rm /var/lib/apt/lists/*_*
# A container may not change the login ID that it has inherited.
sed -i /pam_loginuid/d /etc/pam.d/sshd
"""


@pytest.fixture
def fresh(lab):
    """The addresses of the container and of its gateway, which serves the repository of nginx."""
    need_peers()
    lab.sh(REMOVE, check=False)
    lab.sh(
        "podman run -d --name web-server --systemd=always --cap-add NET_ADMIN,NET_RAW,AUDIT_WRITE"
        " --security-opt unmask=/proc/sys -v /srv/packages:/srv/packages:ro localhost/deb /sbin/init"
    )
    try:
        lab.sh("busybox httpd -f -p 8472 -h /srv/packages >/dev/null 2>&1 & echo $! >/run/web-server.pid")
        lab.sh(f'podman exec -i web-server sh -ec "{PREPARE}"', stdin=KEY.with_suffix(".pub").read_text())
        yield lab.sh(
            "podman inspect -f '{{.NetworkSettings.IPAddress}} {{.NetworkSettings.Gateway}}' web-server"
        ).split()
    finally:
        lab.sh(REMOVE, check=False)


@pytest.mark.newest_core
def test_a_fresh_host_becomes_a_hardened_web_server(lab, fresh):
    address, gateway = fresh
    options = [*SSH_OPTIONS, f"-oProxyCommand=ssh -i {KEY} {' '.join(SSH_OPTIONS)} -W %h:%p root@{ADDRESS}"]

    def run(user):
        variables = {
            "ansible_host": address,
            "ansible_ssh_common_args": shlex.join(options),
            "ansible_user": user,
            "web_server_admins": [{"name": "webadmin", "keys": KEY.with_suffix(".pub").read_text()}],
            "web_server_repository": f"http://{gateway}:8472/web/nginx",
            "web_server_repository_key": f"http://{gateway}:8472/signer.asc",
        }
        return lab.playbook("web-server.yml", "--limit=root", "-e", json.dumps(variables), cwd=ROOT / "examples")

    def inside(command):
        argv = ["ssh", "-i", KEY, *options, f"webadmin@{address}", "sudo sh -e"]
        return lab.controller(argv, input=command, text=True, check=True).stdout.strip()

    assert "changed" in run("root").outcomes
    # The second run comes in the way that the first has opened.
    assert [result["_task"] for result in run("webadmin") if result["changed"]] == []

    assert inside("for name in python3 gpg xz unzip; do command -v $name || true; done") == ""
    assert inside("date -d 2030-01-01 +%Z; locale -a | grep en_GB").split() == ["CET", "en_GB.utf8"]
    assert inside("cat /proc/sys/net/ipv4/conf/all/send_redirects") == "0"
    assert inside("sshd -T | grep ^passwordauthentication") == "passwordauthentication no"
    assert "17 3 * * * root find /var/log/nginx" in inside("cat /etc/cron.d/web-server")
    assert ":INPUT DROP" in inside("cat /etc/iptables/rules.v6")
    assert "-P INPUT DROP" in inside("iptables -S")
    assert "This host has no Python." in lab.sh(f"busybox wget -qO- http://{address}/")
