"""The inventory plugin at size, for each engine, through SSH."""

import json
import time
from statistics import median

from harness import lxd
from harness.lab import ADDRESS, KEY, SSH_OPTIONS

from ..sides import CORE

COUNTS = (20, 200)
# How to create the container $name, and to remove it. They are left stopped, so that the lab has room for them.
ENGINES = {
    "podman": ("podman create -l bench=inventory --name $name localhost/bb", "podman rm $name"),
    "docker": ("docker create -l bench=inventory --name $name localhost/bb", "docker rm $name"),
    lxd.ENGINE: (f"{lxd.CLIENT} init --empty -c user.bench=inventory $name", f"{lxd.CLIENT} delete $name"),
}


def for_each(lab, first, last, command, check=True):
    lab.sh(f"for name in $(seq -f bench-i%.0f {first} {last}); do {command} </dev/null; done", check=check)


def seconds(lab, inventory, count):
    """The median time of a whole `ansible-inventory --list`. The first run logs in, and is not counted."""
    spans = []
    for _ in range(4):
        began = time.perf_counter()
        ran = lab.controller(["ansible-inventory", "--list", "-i", inventory], lab.ansible_env(CORE), text=True)
        spans.append(time.perf_counter() - began)
        assert len(json.loads(ran.stdout)["label_bench_inventory"]["hosts"]) == count, ran.stderr
    return median(spans[1:])


def measure(lab):
    few, many = COUNTS
    static = lab.scratch / "static-inventory"
    static.write_text(f"[label_bench_inventory]\nbench-i[1:{many}]\n")
    rows = [(f"a static inventory of {many} hosts", f"{seconds(lab, static, many):.2f} s")]
    ssh = {"ssh_host": f"root@{ADDRESS}", "private_key_file": str(KEY), "ssh_common_args": " ".join(SSH_OPTIONS)}
    for engine, (create, remove) in ENGINES.items():
        inventory = lab.scratch / f"{engine}.yml"
        inventory.write_text(json.dumps({"plugin": "gopack.core.instances", "sources": [{"engine": engine, **ssh}]}))
        try:
            for_each(lab, 1, few, create)
            small = seconds(lab, inventory, few)
            for_each(lab, few + 1, many, create)
            large = seconds(lab, inventory, many)
        finally:
            for_each(lab, 1, many, remove, check=False)
        rows.append((f"the inventory of {few} and {many} containers, `{engine}`", f"{small:.2f} and {large:.2f} s"))
    return rows


MEASURES = {"inventory": measure}
