import importlib
import pkgutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.build import build_collection
from harness.lab import Lab
from harness.tools import ROOT

from . import report, rows
from .sides import CONNECTION, FLOOR
from .workload import ROUNDS


def measure(lab, workload):
    CONNECTION.run(lab, workload, workload.tasks_of(CONNECTION))
    for side in workload.sides:
        if side != FLOOR:
            lab.sh(workload.disturb)
            side.run(lab, workload, workload.tasks_of(side)[:1])
            assert lab.succeeds(workload.repaired), f"{side.name} does not do the work of {workload.name}"
    seconds = {side: [] for side in workload.sides}
    for _ in range(ROUNDS):
        for side in workload.sides:
            lab.sh(workload.before_each)
            tasks = workload.tasks_of(side)
            took, [(ok, changed)] = side.run(lab, workload, tasks)
            assert ok >= len(tasks) and changed == workload.changes, f"{side.name}: ok={ok} changed={changed}"
            seconds[side].append(took)
            print(f"{workload.name}: {side.name} {took:.2f} s", file=sys.stderr)
    return seconds


def measure_all(lab, only):
    files = [importlib.import_module(f"{rows.__name__}.{file.name}") for file in pkgutil.iter_modules(rows.__path__)]
    measured, others = [], []
    for file in files:
        for workload in getattr(file, "WORKLOADS", []):
            if not only or workload.key in only:
                try:
                    workload.prepare(lab)
                    measured.append((workload, measure(lab, workload)))
                finally:
                    lab.sh(workload.teardown, check=False)
        for key, function in getattr(file, "MEASURES", {}).items():
            others += function(lab) if not only or key in only else []
    return measured, others


def main(only):
    subprocess.run([ROOT / "tests/lab/tools.sh", "bench"], check=True)
    with tempfile.TemporaryDirectory() as collections:
        lab = Lab(build_collection(Path(collections)))
        try:
            measured, others = measure_all(lab, only)
        finally:
            lab.close()
    text = "\n".join([report.times(measured), report.table(["measure", "result"], others)])
    print(f"\nSeconds for a whole run: the median of {ROUNDS}, ± half the range.\n\n{text}")
    if not only:
        (ROOT / "dist").mkdir(exist_ok=True)
        (ROOT / "dist/speed.md").write_text(text)
        (ROOT / "dist/speed.svg").write_text(report.chart(measured))


main(sys.argv[1:])
