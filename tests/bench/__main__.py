import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness.build import build_collection
from harness.lab import STATE, Lab
from harness.tools import ROOT

from . import binary, report
from .sides import FLOOR, INTERPRETER, SHIM
from .workloads import CONTAINER_SETUP, REMOTE, SETUP, TEARDOWN, WORKLOADS

ROUNDS = int(os.environ.get("ROUNDS", "3"))


def enrol_controller(lab):
    """Gives both LXD connections a container and a remote to reach it by."""
    lab.sh(CONTAINER_SETUP)
    env = {"LXD_CONF": str(lab.scratch / "lxd")}
    request = json.dumps({**REMOTE, "_ansible_module_name": "lxd_remote"}).encode()
    lab.controller([lab.build.binary, "--task"], env, input=request, check=True)
    return env


def measure(lab, workload):
    if workload.key == "lxd":
        workload.env = enrol_controller(lab)
    (INTERPRETER if INTERPRETER in workload.sides else SHIM).run(lab, workload, workload.tasks)
    for side in workload.sides:
        if side != FLOOR:
            lab.sh(workload.disturb)
            side.run(lab, workload, workload.tasks[:1])
            assert lab.succeeds(workload.repaired), f"{side.name} does not do the work of {workload.name}"
    seconds = {side: [] for side in workload.sides}
    for _ in range(ROUNDS):
        for side in workload.sides:
            lab.sh(workload.before_each or "true")
            took, [(ok, changed)] = side.run(lab, workload, workload.tasks)
            installs = int(bool(workload.before_each) and side == INTERPRETER)
            assert ok >= len(workload.tasks) and changed == installs, f"{side.name}: ok={ok} changed={changed}"
            seconds[side].append(took)
            print(f"{workload.name}: {side.name} {took:.2f} s", file=sys.stderr)
    return seconds


def fleet(lab):
    """Five systemd tasks on aliases of the lab, from an empty cache, with 20 forks."""
    workload, each = WORKLOADS[0], {5: [], 50: []}
    for _ in range(ROUNDS):
        for hosts, seconds in each.items():
            inventory = lab.scratch / "fleet"
            inventory.write_text(f"[fleet]\nalias[1:{hosts}] ansible_user=root\n")
            lab.sh("rm -rf ~/.cache/gopack")
            arguments = ["-i", STATE / "inventory", "-i", inventory, "--forks", "20"]
            took, counts = SHIM.run(lab, workload, workload.tasks[:5], "fleet", arguments)
            assert counts == [(5, 0)] * hosts
            seconds.append(took / hosts)
    few, many = map(median, each.values())
    return ("5 and 50 cold hosts, 20 forks", f"{few:.2f} and {many:.2f} s a host, no failure", "no worse with 50")


def main(only):
    subprocess.run([ROOT / "tests/lab/tools.sh", "bench"], check=True)
    with tempfile.TemporaryDirectory() as collections:
        lab = Lab(build_collection(Path(collections)))
        try:
            lab.sh(TEARDOWN + SETUP)
            measured = [(w, measure(lab, w)) for w in WORKLOADS if not only or w.key in only]
            others = [fleet(lab)] if not only or "fleet" in only else []
            others += binary.measure(lab) if not only or "binary" in only else []
        finally:
            lab.sh(TEARDOWN)
            lab.close()
    text = "\n".join(
        [report.times(measured), report.ratios(measured), report.table(["measure", "result", "target"], others)]
    )
    print(f"\nSeconds for a whole run: the median of {ROUNDS}, ± half the range.\n\n{text}")
    if not only:
        (ROOT / "dist").mkdir(exist_ok=True)
        (ROOT / "dist/speed.md").write_text(text)
        (ROOT / "dist/speed.svg").write_text(report.chart(measured))


main(sys.argv[1:])
