"""Causes a fault in each change of a scenario, and checks the host afterwards.

The points come from the runner's steps, and the changes from the scenario, so nothing here knows any module.
"""

import collections
import contextlib
import difflib
import json
import random
import re
import shlex
import subprocess
from dataclasses import dataclass

from .lab import ADDRESS, NAME, SUITE
from .tools import ROOT

KILL, HANGUP, FULL_DISK, ENGINE_RESTART, REBOOT = "SIGKILL", "SIGHUP", "full disk", "engine restart", "reboot"

DISK = "/run/small-disk"
# The lab's root is on this machine's own disk, which must not be filled. So these folders move to a small one.
SMALL_FOLDERS = "/etc /var/tmp /var/lib/gopack /var/lib/containers/storage/secrets /var/lib/podman5/secrets"
FILL = f"! cat /dev/zero >{DISK}/filler"
RESTARTS = {
    "docker": "systemctl reset-failed docker docker.socket; systemctl restart docker",
    "lxd": "systemctl reset-failed; systemctl restart " + ("lxd" if SUITE == "bookworm" else "incus"),
    "systemd": "systemctl daemon-reexec",
}
# What differs between two runs of the same tasks: times, MAC addresses, IDs, and the numbers of inodes and processes.
VARYING = re.compile(
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|"
    r"\d{4}-\d\d-\d\d[ T][\d:.]+( ?[-+][\d:]+| UTC|Z)*|(\w\w:){5}\w\w|(?<![a-z0-9])([0-9a-f]{12,}|\d{5,})(?![a-z0-9])"
)


def comparable(state):
    return VARYING.sub("*", state)


@dataclass
class Change:
    """One task of a scenario. It is known by its index, since it may hold a value that each set-up makes anew."""

    earlier: list  # the tasks that lead to the state in which it begins
    task: int  # among the scenario's tasks, or among those that are refused
    refused: bool = False
    # These are filled in by a run with no fault.
    points: tuple = ()
    before: str = ""
    after: str = ""


class Faults:
    """The faults of one scenario. `count` says how many of each kind have struck."""

    def __init__(self, scenario, killer, seed):
        self.scenario, self.lab, self.killer = scenario, scenario.lab, killer
        self.module, self.extra = scenario.description["module"], scenario.description.get("faults", {})
        self.random, self.count, self.bad = random.Random(seed), collections.Counter(), []
        # The change whose first state the host is in, if that is known.
        self.ready = None

    def changes(self):
        found = [Change(list(range(i)), i) for i in range(len(self.scenario.tasks))]
        return found + [Change([0], i, refused=True) for i in range(len(self.extra.get("refused", [])))]

    def arguments(self, change):
        if change.refused:
            return self.extra["refused"][change.task]
        return {**self.scenario.tasks[change.task], **(self.extra.get("once", {}) if change.task == 1 else {})}

    def prepare(self, change):
        if self.ready is not change:
            self.scenario.reset()
            for i in change.earlier:
                self.scenario.run(self.arguments(Change([], i)))
                if i == 0 and "use" in self.extra:
                    self.lab.sh(self.extra["use"])
        self.ready = None

    def observe(self):
        return comparable(self.scenario.observe())

    def expect(self, state, complaint):
        difference = list(difflib.unified_diff(state.split("\n"), self.observe().split("\n"), lineterm="", n=1))
        assert not difference, "\n".join([complaint, *difference[2:]])

    def run(self, change, point, flags=""):
        """Returns the task's result, or None if it was killed, and the points that it reached."""
        request = json.dumps({**self.arguments(change), "_ansible_module_name": self.module})
        stem = "/run/killer"
        command = f"timeout 300 {self.killer} -steps {stem}.steps {flags} {point} {self.lab.binary} --task"
        show = f'echo "$(<{stem}.out)"; echo "$(<{stem}.err)" >&2'
        # To files, so that we do not wait for the programs that outlive the kill.
        ran = self.lab.run(f"{command} >{stem}.out 2>{stem}.err; {show}", stdin=request)
        ending = re.search(r"^(killed before|finished in) ", ran.stderr, re.MULTILINE)
        assert ending, f"the task hung, or the fault could not be caused: {ran.stderr}"
        result = {"failed": False, **json.loads(ran.stdout)} if ending[1] == "finished in" else None
        return result, tuple(re.findall(r"^point \d+: (.*)", ran.stderr, re.MULTILINE))

    def rehearse(self, change):
        """Runs the change with no fault, to learn its points and what it leaves."""
        self.prepare(change)
        change.before = self.observe()
        result, change.points = self.run(change, 0)
        change.after = self.observe()
        assert result["failed"] == change.refused, result
        assert change.points, "the change has no step with an effect"
        if change.refused:
            assert change.after == change.before, f"the failed task was not undone: {result['msg']}"
            self.ready = change

    def engine_restart(self):
        """The command that restarts the daemon behind the module, or None. Podman has no daemon."""
        engine = "systemd" if "quadlet_state" in str(self.scenario.description) else self.module.split(".")[-1]
        return RESTARTS.get(engine.split("_")[0])

    def sample(self, change, size, effect=""):
        points = [i + 1 for i, point in enumerate(change.points) if point.startswith(effect)]
        return sorted(self.random.sample(points, min(size, len(points))))

    def strike(self, change, point, fault):
        """Causes one fault, and checks the host and the next runs. A bad outcome goes in `bad`."""
        try:
            self.cause(change, point, fault)
        except AssertionError as error:
            where = f"point {point}, {change.points[point - 1]}, of {self.arguments(change)}"
            self.bad.append(f"{fault} at {where}: {error}")
            self.lab.sh(f"rm -f {DISK}/filler /var/lib/gopack/journal/*")

    def cause(self, change, point, fault):
        flags = {
            HANGUP: f"-hangup -delay {self.random.randrange(200)}ms",
            FULL_DISK: f"-run {shlex.quote(FILL)}",
            ENGINE_RESTART: f"-run {shlex.quote(self.engine_restart() or '')}",
        }.get(fault, "")
        self.prepare(change)
        result, reached = self.run(change, point, flags)
        if fault == FULL_DISK:
            self.lab.sh(f"rm -f {DISK}/filler")
            self.check_report(change, result)
        if fault == REBOOT:
            reboot(self.lab)
        if fault in (REBOOT, ENGINE_RESTART):
            self.lab.sh(self.extra.get("resume", "true"))
        self.check_recovery(change, disturbed=fault in (REBOOT, ENGINE_RESTART))
        # A task that polls may end before it gets to a late point.
        self.count[fault] += len(reached) >= point

    def check_report(self, change, result):
        """A task that lived to answer has told the truth."""
        if not result["failed"]:
            self.expect(change.after, "it reported success")
        elif not result["changed"]:
            self.expect(change.before, f"it reported no change: {result['msg']}")

    def check_recovery(self, change, disturbed):
        arguments = self.arguments(change)
        if change.refused:
            # The user either tries again first, or goes straight back to the task that worked.
            if self.random.random() < 0.5:
                assert self.lab.module(self.module, arguments)["failed"], "the task that cannot work has worked"
                if not disturbed:
                    self.expect(change.before, "the old resource is not back")
            arguments = self.scenario.tasks[0]
        self.scenario.run(arguments)
        self.expect(change.after, "the host is not as a run with no fault leaves it")
        settled = self.scenario.tasks[0 if change.refused else change.task]
        assert not self.scenario.run(settled)["changed"], "the task has not converged"
        assert not self.lab.sh("compgen -G '/var/lib/gopack/journal/*'", check=False), "a journal is left"
        self.ready = change if change.refused else None


@contextlib.contextmanager
def small_disk(lab):
    """Puts SMALL_FOLDERS on one file system that FILL can fill. What is written there is dropped at the end."""
    lab.sh(
        f"set -e; cd /; mkdir -p {DISK} {SMALL_FOLDERS}; size=$(du -smc {SMALL_FOLDERS} | tail -n1 | cut -f1)"
        f"; mount -t tmpfs -o size=$((size + 24))m small {DISK}; cp -a --parents {SMALL_FOLDERS} {DISK}"
        f"; for folder in {SMALL_FOLDERS}; do mount --bind {DISK}$folder $folder; done"
    )
    try:
        yield
    finally:
        lab.sh(f"rm -f {DISK}/filler; umount -l {SMALL_FOLDERS} {DISK}")


def reboot(lab):
    """Kills every container, powers the lab off with no orderly shutdown, and boots it. `lab` is a ShellLab."""
    lab.close()
    for socket in lab.scratch.glob("cp/*"):
        subprocess.run(["timeout", "10", "ssh", "-Oexit", f"-S{socket}", ADDRESS], capture_output=True, check=False)
    for verb in ("down", "up"):
        command = ["env", f"LAB_NAME={NAME.removesuffix(f'-{SUITE}')}", ROOT / "tests/lab/lab.sh", verb]
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)
