"""Package tasks with nothing to do, alone and in a play of the size of a role. apt has Debian's whole lists."""

from ..workload import COUNT, Workload

DIR = "/srv/bench"
# The lab has these in any case. The first task is a removal, because the lab reaches no repository to install from.
INSTALLED = ["sudo", "iptables", "rsync", "ca-certificates", "openssh-server", "acl"]
HOST = {
    "setup": f"mkdir -p {DIR}",
    "teardown": f"dpkg --purge pk-lib; userdel -r bench; rm -rf {DIR} /etc/sudoers.d/bench /etc/sysctl.d/bench.conf",
    "disturb": "dpkg --install /srv/packages/apt/pool/now/pk-lib_1.0_all.deb",
    "repaired": "test ! -e /etc/pk-lib.conf",
}
REMOVAL = {"ansible.builtin.apt": {"name": "pk-lib", "state": "absent", "purge": True}}


def apt(count):
    return [{"ansible.builtin.apt": {"name": INSTALLED[number % len(INSTALLED)]}} for number in range(count)]


def setting(name, value):
    arguments = {"name": f"net.ipv4.{name}", "value": value, "sysctl_file": "/etc/sysctl.d/bench.conf"}
    return {"ansible.posix.sysctl": arguments}


def site(number):
    return [
        {"ansible.builtin.file": {"path": f"{DIR}/{number}", "state": "directory", "mode": "0755"}},
        {"ansible.builtin.copy": {"dest": f"{DIR}/{number}/site.conf", "content": f"{number}\n", "mode": "0644"}},
        {"ansible.builtin.lineinfile": {"path": f"{DIR}/sites", "line": f"site{number}", "create": True}},
    ]


ROLE = [
    REMOVAL,
    *apt(4),
    {"ansible.builtin.package": {"name": INSTALLED}},
    {"ansible.builtin.user": {"name": "bench", "shell": "/bin/bash"}},
    {"community.general.sudoers": {"name": "bench", "user": "bench", "commands": "/bin/true"}},
    setting("tcp_syncookies", "1"),
    setting("icmp_echo_ignore_broadcasts", "1"),
    *(task for number in range(6) for task in site(number)),
    {"ansible.builtin.stat": {"path": f"{DIR}/sites"}},
    {"ansible.builtin.service": {"name": "ssh", "state": "started", "enabled": True}},
]

WORKLOADS = [
    Workload("apt", "apt, no change", [REMOVAL, *apt(COUNT - 1)], **HOST),
    Workload("role", "a role with packages and facts, no change", ROLE, facts=True, **HOST),
]
