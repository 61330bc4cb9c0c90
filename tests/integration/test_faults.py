"""Whatever cuts a change off, the next run converges, loses nothing and leaves nothing. See harness/faults.py."""

import contextlib
import os

import pytest
from harness.faults import ENGINE_RESTART, FULL_DISK, HANGUP, KILL, REBOOT, Faults, small_disk
from harness.killer import step_killer
from harness.scenarios import Scenario, scenarios
from harness.shell import ShellLab

SEED = os.environ.get("FAULT_SEED", "1")
# A change with more points than this, such as one that polls or writes many files, gets a sample of them.
MOST_POINTS = int(os.environ.get("FAULT_POINTS", "60"))
ALL = scenarios(for_faults=True)
# These say what their resource holds, and which changes must be rolled back.
WITH_DATA = [scenario for scenario in ALL if "faults" in scenario.values[0]]


@pytest.fixture(scope="module")
def killer(lab):
    with step_killer(lab) as run:
        yield run.path


@pytest.fixture
def faults(lab, killer, description, request, record_property):
    with contextlib.closing(ShellLab(lab)) as shell, Scenario(shell, description) as scenario:
        found = Faults(scenario, killer, f"{SEED} {request.node.name}")
        yield found
        record_property("faults", dict(found.count))


def rehearsed(faults, destructive=False):
    """Yields the changes. The destructive ones are the second task and those that are refused.

    At the end it fails if a fault had a bad outcome, so that one run shows them all.
    """
    for change in faults.changes():
        if not destructive or change.earlier == [0]:
            faults.rehearse(change)
            yield change
    assert not faults.bad, "\n\n".join(faults.bad)


@pytest.mark.only_on("bookworm")
@pytest.mark.parametrize("description", [scenario for scenario in scenarios() if "faults" in scenario.values[0]])
def test_a_sample_of_kills(faults):
    change = faults.changes()[-1]
    faults.rehearse(change)
    for point in faults.sample(change, 1):
        faults.strike(change, point, KILL)
    assert not faults.bad, faults.bad[0]


@pytest.mark.long
@pytest.mark.parametrize("description", ALL)
def test_every_kill(faults):
    for change in rehearsed(faults):
        for point in faults.sample(change, MOST_POINTS):
            faults.strike(change, point, KILL)
        # SIGHUP differs from SIGKILL only in that it reaches the programs that are at work.
        for point in faults.sample(change, 3, effect="wait"):
            faults.strike(change, point, HANGUP)


@pytest.fixture
def on_a_small_disk(lab):
    with small_disk(lab):
        yield


@pytest.mark.long
@pytest.mark.parametrize("description", ALL)
def test_a_full_disk(on_a_small_disk, faults):
    for change in rehearsed(faults, destructive=True):
        for point in faults.sample(change, 4):
            faults.strike(change, point, FULL_DISK)


@pytest.mark.long
@pytest.mark.parametrize("description", WITH_DATA)
def test_a_reboot_or_an_engines_restart(faults):
    for change in rehearsed(faults, destructive=True):
        for fault in [REBOOT] + [ENGINE_RESTART] * bool(faults.engine_restart()):
            for point in faults.sample(change, 1):
                faults.strike(change, point, fault)


def test_every_kill_of_its_own_installation(lab, killer, build):
    digest, folder = build.binary.with_suffix(".sha256").read_text(), "/srv/kill-cache"
    cache, upload = f"{folder}/gopack-0", f"{folder}/gopack-0/upload.4194000"
    reset = f"rm -rf {cache} && install -D -m 700 {lab.binary} {upload}"
    points = lab.sh(f"{reset} && {killer} 0 {upload} --install {digest} 2>&1 | grep -c ^point")
    tasks = []
    for point in range(1, int(points) + 1):
        tasks += [
            {"raw": f"{reset} && {killer} {point} {upload} --install {digest} 2>&1 | grep killed"},
            {"gopack.core.systemd": {"name": "dbus.service"}},
            {"raw": f"ls -A {cache}"},
        ]
    run = lab.play(tasks, play={"vars": {"gopack_cache_dir": folder}})
    lab.sh(f"rm -rf {folder}")
    assert {tuple(result["stdout"].split()) for result in run[2::3]} == {(digest, f"{digest}.ok")}
