"""The connection at size: many hosts, many tasks, and a large file."""

import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from harness.lab import STATE

from ..sides import CONNECTION, PIPELINED
from ..workload import ROUNDS, Workload

PING = {"ansible.builtin.ping": {}}
PLAIN = Workload("", "the connection", [], "", "")
# A task's shell is a child of the worker, which is a child of the resident process.
# That worker is the one that has served the tasks before it.
RESIDENT_MEMORY = "ps -o rss= -p $(ps -o ppid= -p $PPID); ps -o rss= -p $PPID"


def controller_memory():
    """The proportional set size, in MB, of this run's broker and of the ssh processes that carry its channels."""
    found = subprocess.run(["pgrep", "-f", "resident/broker.py|gopack.*--resident"], capture_output=True, check=False)
    total = 0
    for pid in found.stdout.decode().split():
        try:
            if Path(f"/proc/{pid}/comm").read_text().startswith(("ssh\n", "python")):
                total += int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1])
        except OSError:
            continue
    return total / 1024


def peak_during(work):
    done, peak = threading.Event(), 0
    with ThreadPoolExecutor() as pool:
        future = pool.submit(work)
        future.add_done_callback(lambda _: done.set())
        while not done.wait(1):
            peak = max(peak, controller_memory())
    return future.result(), peak


def fleet(lab):
    """Five tasks on aliases of the lab, each with an SSH connection of its own."""
    rows = []
    # All aliases share one sshd, which by default drops logins when ten are under way.
    lab.sh("echo MaxStartups 100 >/etc/ssh/sshd_config.d/bench.conf; systemctl reload ssh")
    for hosts in (20, 200):
        inventory = lab.scratch / "fleet"
        aliases = [
            f"alias{n} ansible_user=root ansible_control_path={lab.scratch}/cp/{hosts}-{n}" for n in range(hosts)
        ]
        inventory.write_text("\n".join(["[fleet]", *aliases]))
        arguments = ["-i", STATE / "inventory", "-i", inventory, "--forks", "25"]
        (took, counts), peak = peak_during(lambda a=arguments: CONNECTION.run(lab, PLAIN, [PING] * 5, "fleet", a))
        assert counts == [(5, 0)] * hosts
        rows.append(
            (f"{hosts} hosts, 25 forks, 5 tasks", f"{took / hosts:.2f} s and {peak / hosts:.1f} MB for each host")
        )
    lab.sh("rm /etc/ssh/sshd_config.d/bench.conf; systemctl reload ssh")
    return rows


def long_run(lab):
    look = {"shell": RESIDENT_MEMORY}
    many = {**PING, "loop": "{{ range(2500) | list }}", "no_log": True}
    run = lab.play([look, many, look, many, look], env={"ANSIBLE_TRANSPORT": "gopack.core.ssh"})
    sizes = zip(*(result["stdout"].split() for result in run if result["_task"] == "shell"))
    return [
        (f"{name} after 1, 2,500 and 5,000 tasks", ", ".join(f"{int(size) / 1024:.0f}" for size in kilobytes) + " MB")
        for name, kilobytes in zip(("the resident process", "its worker"), sizes)
    ]


def large_copy(lab):
    source = lab.scratch / "large"
    source.write_bytes(os.urandom(200 << 20))
    task = {"ansible.builtin.copy": {"src": str(source), "dest": "/srv/bench-large"}}
    CONNECTION.run(lab, PLAIN, [PING])
    seconds, peaks = {PIPELINED: [], CONNECTION: []}, []
    for side in list(seconds) * ROUNDS:
        lab.sh("rm -f /srv/bench-large")
        (took, counts), peak = peak_during(lambda s=side: s.run(lab, PLAIN, [task]))
        assert counts == [(1, 1)]
        seconds[side].append(took)
        peaks.append(peak)
    lab.sh("rm /srv/bench-large")
    plain, ours = map(median, seconds.values())
    return [("a 200 MB copy", f"{ours:.1f} s, with {max(peaks):.0f} MB for the channel; {plain:.1f} s over plain ssh")]


MEASURES = {"fleet": fleet, "long": long_run, "large": large_copy}
