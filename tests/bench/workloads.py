"""What is timed. Each workload's first task can repair `disturb`, which shows that a side really does the work."""

from dataclasses import dataclass, field

from harness.lab import ADDRESS

from .sides import EVERY_SIDE, FLOOR, INTERPRETER, MITOGEN_OLD, PIPELINED, PYTHON, SHIM, SHIM_OLD

COUNT = 30
DIR = "/srv/bench"
TEMPLATE = __file__.replace("workloads.py", "app.conf.j2")


@dataclass
class Workload:
    key: str
    name: str
    tasks: list
    sides: tuple
    # (slower side, faster side, "at least" or "at most", ratio)
    targets: list
    disturb: str
    repaired: str
    facts: bool = False
    before_each: str = ""
    env: dict = field(default_factory=dict)

    def variables(self, side):
        return {}


class InContainer(Workload):
    def variables(self, side):
        connection = "gopack.core.lxd" if side.entry == "shim" else "community.general.lxd"
        return {"ansible_connection": connection, "ansible_host": "bench", "ansible_lxd_remote": "bench"}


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


UNIT_FILE = "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
SETUP = f"""
mkdir -p {DIR} && touch {DIR}/lines
printf '{UNIT_FILE}' >/etc/systemd/system/bench@.service
systemctl enable --now bench@{{0..{COUNT - 1}}}.service
"""
CONTAINER_SETUP = """
lxc launch deb bench </dev/null && lxc config device add bench peer disk source=/opt/peer path=/opt/peer
until lxc exec bench -- systemctl start dbus </dev/null; do sleep 1; done
"""
TEARDOWN = f"""
systemctl disable --now bench@{{0..{COUNT - 1}}}.service; rm -rf /etc/systemd/system/bench@.service {DIR} /opt/gopack
podman ps -aq --filter name=^bench- | xargs -r podman rm -f; lxc delete -f bench; true
"""
REMOTE = {"name": "bench", "url": f"https://{ADDRESS}:8443", "password": "secret", "accept_certificate": True}

STOPPED_CONTAINER = {"disturb": "podman stop bench-0", "repaired": "podman exec bench-0 true"}
WRONG_MODE = {"disturb": f"chmod 700 {DIR}/0", "repaired": f"test $(stat -c %a {DIR}/0) = 755"}
PLAY = [task for number in range(5) for task in service(number)]

WORKLOADS = [
    Workload(
        "systemd",
        f"{COUNT} systemd tasks",
        [unit(number) for number in range(COUNT)],
        EVERY_SIDE,
        [(PIPELINED, SHIM, "at least", 6), (MITOGEN_OLD, SHIM_OLD, "at least", 2), (SHIM, FLOOR, "at most", 2)],
        disturb="systemctl stop bench@0",
        repaired="systemctl is-active bench@0",
    ),
    Workload(
        "container",
        f"{COUNT} podman_container tasks",
        [{"containers.podman.podman_container": container(number)} for number in range(COUNT)],
        EVERY_SIDE,
        [(PIPELINED, SHIM, "at least", 4), (MITOGEN_OLD, SHIM_OLD, "at least", 3)],
        **STOPPED_CONTAINER,
    ),
    Workload(
        "batch",
        f"one podman_containers task of {COUNT}",
        [{"containers.podman.podman_containers": {"containers": list(map(container, range(COUNT)))}}],
        (FLOOR, PIPELINED, SHIM, INTERPRETER),
        [(PIPELINED, SHIM, "at least", 8)],
        **STOPPED_CONTAINER,
    ),
    Workload(
        "files",
        f"{COUNT} file, copy and lineinfile tasks",
        [task for number in range(COUNT // 3) for task in files(number)],
        (FLOOR, PYTHON, PIPELINED, INTERPRETER),
        [(PIPELINED, INTERPRETER, "at least", 3)],
        **WRONG_MODE,
    ),
    Workload(
        "play",
        "an unedited play, repeated",
        PLAY,
        (FLOOR, PYTHON, PIPELINED, INTERPRETER),
        [(PIPELINED, INTERPRETER, "at least", 3)],
        facts=True,
        **WRONG_MODE,
    ),
    Workload(
        "cold",
        "the same play, upload included",
        PLAY,
        (PIPELINED, INTERPRETER),
        [(PIPELINED, INTERPRETER, "at least", 1)],
        facts=True,
        before_each="rm -rf /opt/gopack ~/.cache/gopack",
        **WRONG_MODE,
    ),
    InContainer(
        "lxd",
        f"{COUNT} systemd tasks in an LXD container",
        [{"ansible.builtin.systemd": {"name": "dbus.service", "state": "started"}}] * COUNT,
        (FLOOR, PIPELINED, SHIM),
        [(PIPELINED, SHIM, "at least", 3)],
        disturb="lxc exec bench -- systemctl stop dbus.socket dbus.service",
        repaired="lxc exec bench -- systemctl is-active dbus.service",
    ),
]
