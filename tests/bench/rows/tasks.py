"""Everyday tasks: units, containers and files, near and far."""

import json
import sys
from pathlib import Path

from harness.lab import ADDRESS, SSH_OPTIONS

from ..sides import CONNECTION, EVERY_SIDE, INTERPRETER, MITOGEN, PIPELINED, SHIM, USUAL_SIDES
from ..workload import COUNT, Workload

DIR = "/srv/bench"
HERE = Path(__file__).parent
TEMPLATE = str(HERE / "app.conf.j2")


class InContainer(Workload):
    def variables(self, side):
        connection = "community.general.lxd" if side == PIPELINED else "gopack.core.lxd"
        return {"ansible_connection": connection, "ansible_host": "bench", "ansible_lxd_remote": "bench"}

    def prepare(self, lab):
        """Gives both LXD connections a remote by which to reach the container."""
        super().prepare(lab)
        self.env = {"LXD_CONF": str(lab.scratch / "lxd")}
        remote = {"name": "bench", "url": f"https://{ADDRESS}:8443", "password": "secret", "accept_certificate": True}
        request = json.dumps({**remote, "_ansible_module_name": "lxd_remote"}).encode()
        lab.controller([lab.build.binary, "--task"], self.env, input=request, check=True)


def container(number):
    return {
        "name": f"bench-{number}",
        "image": "localhost/bb",
        "command": ["sleep", "1d"],
        "env": {"N": str(number)},
        "stop_signal": 9,
    }


def unit(number):
    return {"ansible.builtin.systemd": {"name": f"bench@{number}.service", "state": "started", "enabled": True}}


def files(number):
    return [
        {"ansible.builtin.file": {"path": f"{DIR}/{number}", "state": "directory", "mode": "0755"}},
        {"ansible.builtin.copy": {"dest": f"{DIR}/{number}/copied", "content": f"{number}\n", "mode": "0644"}},
        {"ansible.builtin.lineinfile": {"path": f"{DIR}/lines", "regexp": f"^k{number}=", "line": f"k{number}=1"}},
    ]


def service(number):
    return [
        *files(number),
        {"ansible.builtin.template": {"src": TEMPLATE, "dest": f"{DIR}/{number}/app.conf", "mode": "0644"}},
        {"ansible.builtin.service": {"name": f"bench@{number}.service", "state": "started", "enabled": True}},
        {"containers.podman.podman_container": container(number)},
    ]


# Each side starts one unit again, which is more often than systemd allows by default.
UNIT_FILE = (
    "[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
)
UNITS = f"bench@{{0..{COUNT - 1}}}.service"
HOST = {
    "setup": f"""mkdir -p {DIR} && touch {DIR}/lines
        printf '{UNIT_FILE}' >/etc/systemd/system/bench@.service; systemctl enable --now {UNITS}""",
    "teardown": f"""systemctl disable --now {UNITS}; rm -rf /etc/systemd/system/bench@.service {DIR} /opt/gopack
        podman ps -aq --filter name=^bench- | xargs -r podman rm -f""",
}
CONTAINERS = {**HOST, "disturb": "podman stop bench-0", "repaired": "podman exec bench-0 true"}
WRONG_MODE = {**HOST, "disturb": f"chmod 700 {DIR}/0", "repaired": f"test $(stat -c %a {DIR}/0) = 755"}
FILES = {"tasks": [task for number in range(COUNT // 3) for task in files(number)], **WRONG_MODE}
COPIES = {
    **HOST,
    "tasks": [{"ansible.builtin.copy": {"dest": f"{DIR}/copy-{n}", "content": f"{n}\n"}} for n in range(COUNT)],
    "disturb": f"rm {DIR}/copy-0",
    "repaired": f"test -s {DIR}/copy-0",
    "before_each": f"for n in {{0..{COUNT - 1}}}; do echo old >{DIR}/copy-$n; done",
    "changes": COUNT,
}
PLAY = {"tasks": [task for number in range(5) for task in service(number)], "facts": True, **WRONG_MODE}
# The slow link has a control socket of its own, so that it never rides on a fast one.
FAR = {
    "play_vars": {
        "ansible_ssh_common_args": " ".join(SSH_OPTIONS)
        + f" -o 'ProxyCommand={sys.executable} {HERE.parent}/slow_link.py %h %p 30'"
    },
    "env": {"ANSIBLE_SSH_CONTROL_PATH": "%(directory)s/far"},
}

WORKLOADS = [
    Workload(
        "systemd",
        "systemd, no change",
        [unit(number) for number in range(COUNT)],
        sides=EVERY_SIDE,
        disturb="systemctl stop bench@0",
        repaired="systemctl is-active bench@0",
        **HOST,
    ),
    Workload(
        "container",
        "podman_container, no change",
        [{"containers.podman.podman_container": container(number)} for number in range(COUNT)],
        sides=(*USUAL_SIDES, SHIM, INTERPRETER),
        **CONTAINERS,
    ),
    Workload(
        "batch",
        f"one podman_containers task of {COUNT}",
        [{"containers.podman.podman_containers": {"containers": list(map(container, range(COUNT)))}}],
        sides=(PIPELINED, CONNECTION, SHIM),
        **CONTAINERS,
    ),
    Workload("files", "file, copy and lineinfile, no change", sides=(*USUAL_SIDES, INTERPRETER), **FILES),
    Workload("sudo", "the same under sudo", play_vars={"ansible_user": "core", "ansible_become": True}, **FILES),
    Workload("copies", "copy, each a change", **COPIES),
    Workload("far-files", "the files, 30 ms away", sides=(MITOGEN, CONNECTION), **FILES, **FAR),
    Workload("far-copies", "the copies, 30 ms away", sides=(MITOGEN, CONNECTION), **COPIES, **FAR),
    Workload("play", "a play with facts, no change", sides=(*USUAL_SIDES, INTERPRETER), **PLAY),
    Workload("cold", "the first task on a cold host", files(0)[:1], before_each="rm -rf ~/.cache/gopack", **WRONG_MODE),
    InContainer(
        "lxd",
        "systemd in an LXD container, no change",
        [{"ansible.builtin.systemd": {"name": "dbus.service", "state": "started"}}] * COUNT,
        sides=(PIPELINED, CONNECTION),
        setup="""lxc launch deb bench </dev/null
            lxc config device add bench peer disk source=/opt/peer path=/opt/peer
            until lxc exec bench -- systemctl start dbus </dev/null; do sleep 1; done""",
        teardown="lxc delete -f bench",
        disturb="lxc exec bench -- systemctl stop dbus.socket dbus.service",
        repaired="lxc exec bench -- systemctl is-active dbus.service",
    ),
]
