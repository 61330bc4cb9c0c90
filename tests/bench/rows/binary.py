"""Measures of the binary alone, taken on the host."""

import json
from statistics import median

from .tasks import DIR, HOST, container, unit


def milliseconds(lab, module, arguments, runs=7):
    """The median time of one request, from exec to exit. A first run makes it a no-change one."""
    assert not lab.module(module, arguments)["failed"]
    lab.put(f"{DIR}/request", json.dumps({**arguments, "_ansible_module_name": module}))
    once = f"a=$EPOCHREALTIME; {lab.binary} {DIR}/request >/dev/null || exit; echo $a $EPOCHREALTIME"
    spans = [line.split() for line in lab.sh(f"for _ in {{1..{runs}}}; do {once}; done").split("\n")]
    return median((float(end) - float(start)) * 1000 for start, end in spans)


def lines(lab, count):
    lab.sh(f"seq -f 'key%.0f = 1' {count} >{DIR}/long")
    return "ansible.builtin.lineinfile", {"path": f"{DIR}/long", "regexp": r"^last\s*=", "line": "last = 1"}


def variables(lab, count):
    return "podman_container", {**container("env"), "env": {f"V{n}": str(n) for n in range(count)}}


def containers(lab, count):
    return "podman_containers", {"containers": list(map(container, range(count)))}


def measure(lab):
    lab.sh(HOST["setup"])
    rows = [("start to exit (`ping`)", f"{milliseconds(lab, 'ansible.builtin.ping', {}, 101):.1f} ms")]
    arguments = unit(0)["ansible.builtin.systemd"]
    task = milliseconds(lab, "systemd", arguments)
    lab.module("systemd", arguments, under=f"/usr/bin/time -f %M -o {DIR}/memory")
    peak = int(lab.sh(f"cat {DIR}/memory")) * 1024 / 1e6
    rows.append(("a no-change `systemd` task", f"{task:.0f} ms, {peak:.0f} MB at its peak"))
    for name, make, small in (("containers", containers, 3), ("env entries", variables, 200), ("lines", lines, 20_000)):
        few, many = (milliseconds(lab, *make(lab, count)) for count in (small, small * 10))
        rows.append((f"{small} and {small * 10} {name}", f"{few:.0f} and {many:.0f} ms: {many / few:.1f}×"))
    lab.sh(HOST["teardown"], check=False)
    return rows


MEASURES = {"binary": measure}
