"""Memory and CPU for large inputs, at one size and at ten times that."""

import json
import os

from harness import memory

MEGABYTES = int(os.environ.get("MEGABYTES", "10"))
CONTAINERS = int(os.environ.get("CONTAINERS", "20"))


def measure_memory(lab):
    rows = []
    for module in ("find", "replace", "lineinfile", "command"):
        sizes = (MEGABYTES, MEGABYTES * 10)
        (small, _, few), (large, _, many) = (memory.measure(lab, module, size) for size in sizes)
        counts, unit = ([f"{size * 2000:,}" for size in sizes], "files") if module == "find" else (sizes, "MB")
        name = f"`{module}` on {counts[0]} and {counts[1]} {unit}"
        rows.append((name, f"{small:.0f} and {large:.0f} MB at its peak; {few:.2f} and {many:.2f} s of CPU"))
    return rows


def seconds_of_cpu(lab, count):
    """The CPU time of a podman_containers task that changes nothing, Podman's own included."""
    container = {"image": "localhost/bb", "state": "created", "network": "none"}
    arguments = {"containers": [{"name": f"scale-{n}", **container} for n in range(count)]}
    assert not lab.module("podman_containers", arguments)["failed"]
    request = json.dumps({**arguments, "_ansible_module_name": "podman_containers"})
    timed = f"/usr/bin/time -f '%U %S' {lab.binary} --task 2>&1 >/dev/null"
    return min(sum(map(float, lab.sh(timed, stdin=request).split())) for _ in range(3))


def measure_containers(lab):
    try:
        few, many = (seconds_of_cpu(lab, count) for count in (CONTAINERS, CONTAINERS * 10))
    finally:
        lab.sh("podman ps -aq --filter name=^scale- | xargs -r podman rm")
    name = f"`podman_containers` on {CONTAINERS} and {CONTAINERS * 10} containers"
    return [(name, f"{few:.2f} and {many:.2f} s of CPU: {many / few:.1f}×")]


MEASURES = {"memory": measure_memory, "containers": measure_containers}
