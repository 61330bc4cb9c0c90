"""A stack of ten services: one podman_quadlet task, against the tasks that people write by hand."""

from harness.podman import PODMAN5

from ..sides import CONNECTION
from ..workload import Workload

DIR = "/etc/containers/systemd"
NAMES = [f"bench-stack-{number}" for number in range(10)]
CONTAINER = """[Container]
ContainerName={name}
Image=localhost/bb
Exec=sleep 1d
StopTimeout=0
Network=bench-stack.network
Volume=bench-stack.volume:/data
HealthCmd=true
HealthInterval=10m
"""
FILES = {f"{name}.container": CONTAINER.format(name=name) for name in NAMES}
FILES |= {"bench-stack.network": "[Network]\n", "bench-stack.volume": "[Volume]\n"}

# The reload and the restarts would be handlers, which a run with no change does not reach.
BY_HAND = [
    *({"ansible.builtin.copy": {"dest": f"{DIR}/{name}", "content": text}} for name, text in FILES.items()),
    *({"ansible.builtin.systemd": {"name": f"{name}.service", "state": "started"}} for name in NAMES),
    *(
        {
            "containers.podman.podman_container_info": {"name": name, "executable": PODMAN5},
            "register": "found",
            "until": "found.containers[0].State.Health.Status == 'healthy'",
        }
        for name in NAMES
    ),
]
STACK = {"name": "bench-stack", "content": FILES, "quadlet_state": "started", "executable": PODMAN5}


class Stack(Workload):
    def tasks_of(self, side):
        return [{"gopack.core.podman_quadlet": STACK}] if side == CONNECTION else self.tasks


WORKLOADS = [
    Stack(
        "stack",
        f"a stack of ten services, no change: {len(BY_HAND)} tasks by hand, or one podman_quadlet",
        BY_HAND,
        disturb=f"echo Label=disturbed=1 >>{DIR}/{NAMES[0]}.container",
        repaired=f"! grep disturbed {DIR}/{NAMES[0]}.container",
        teardown=f"""systemctl stop 'bench-stack*'; rm -f {DIR}/{{,.}}bench-stack*; systemctl daemon-reload
            systemctl reset-failed 'bench-stack*'
            {PODMAN5} network rm systemd-bench-stack; {PODMAN5} volume rm systemd-bench-stack""",
    )
]
