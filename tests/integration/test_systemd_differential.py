"""Unit kinds × starting states × requests, through our module and the builtin, each on its own copy of the unit."""

import itertools
import json

import pytest
from harness.lab import outcome
from harness.tools import ROOT
from harness.units import INSTALL, SLEEPS, Units

# Not /etc, where a mask could not go.
VENDOR = "/usr/local/lib/systemd/system"
RELOADS = SLEEPS + "ExecReload=/bin/true\n"
ONESHOT = "[Service]\nType=oneshot\nExecStart=/bin/true\n"

# Each kind's files. NAME stands for the copy's name, and the request goes to ASKED.
KINDS = {
    "plain": {"NAME.service": RELOADS + INSTALL},
    "oneshot": {"NAME.service": ONESHOT + INSTALL},
    "remaining": {"NAME.service": ONESHOT + "RemainAfterExit=yes\n" + INSTALL},
    "failing": {"NAME.service": ONESHOT.replace("true", "false") + INSTALL},
    "dying": {"NAME.service": "[Service]\nExecStart=/bin/false\n" + INSTALL},
    "skipped": {"NAME.service": "[Unit]\nConditionPathExists=/nowhere\n" + RELOADS + INSTALL},
    "static": {"NAME.service": RELOADS},
    "indirect": {"NAME.service": RELOADS + "[Install]\nAlso=NAME-b.service\n", "NAME-b.service": SLEEPS + INSTALL},
    "generated": {"NAME.source": RELOADS},
    "aliased": {"NAME.service": RELOADS + INSTALL + "Alias=NAME-b.service\n"},
    "masked": {"NAME.service": RELOADS + INSTALL},
    "instance": {"NAME@.service": RELOADS + INSTALL},
    "gone": {"NAME.service": RELOADS + INSTALL},
    "timer": {"NAME.timer": "[Timer]\nOnCalendar=2099-01-01\n" + INSTALL, "NAME.service": ONESHOT},
}
UNIT = {"instance": "NAME@a.service", "timer": "NAME.timer"}
ASKED = {**UNIT, "aliased": "NAME-b"}
STARTS = {"idle": [], "live": ["enable", "start"], "until-reboot": ["enable --runtime", "start"]}
REQUESTS = {
    **{state: {"state": state} for state in ("started", "stopped", "restarted", "reloaded")},
    "enable": {"enabled": True},
    "disable": {"enabled": False},
    "mask": {"masked": True},
    "unmask": {"masked": False},
}
SHORT = """
plain idle started, plain live disable, plain live reloaded, plain idle mask, dying idle started, static live disable,
indirect idle enable, indirect live enable, generated live disable, aliased live enable, aliased live disable,
masked idle unmask, masked idle started, instance idle enable, gone live stopped, gone live disable
"""


def listed_difference(kind, start, request):
    """The manual's row for this case, with our outcome and the builtin's, or None where the two must agree."""
    missing = (kind == "gone") or (kind == "aliased" and start == "idle")
    if kind == "dying" and "state" in REQUESTS[request] and request != "stopped":
        return "A unit dies right after its start", "failed", "changed"
    if kind in ("static", "generated") and request == "disable":
        return "`enabled: false` on a static or generated unit", "ok", "changed"
    if (kind, start, request) == ("aliased", "until-reboot", "enable"):
        return "`enabled: true` on the alias of a unit that is enabled until the next boot", "changed", "failed"
    if kind == "gone" and start != "idle" and request in ("started", "stopped"):
        return "A unit runs and its file is gone", "ok" if request == "started" else "changed", "failed"
    if (kind, start, request) == ("gone", "live", "disable"):
        return "A unit runs and its file is gone", "changed", "failed"
    if missing and request in ("stopped", "disable"):
        return "`state: stopped` or `enabled: false` on a unit that does not exist", "ok", "failed"
    return None


def set_up(lab, prefix, copies):
    """Brings every copy to its starting state, with few reloads."""
    generator = f"/run/systemd/system-generators/{prefix}"
    copy = f'for f in {VENDOR}/{prefix}*.source; do cp "$f" "$1/$(basename "$f" .source).service"; done 2>/dev/null; :'
    lab.put(generator, f"#!/bin/sh\n{copy}\n", mode="755")
    files, enable, start, spoil = [f"mkdir -p {VENDOR}; cd {VENDOR}"], [], [], []
    for name, (kind, state, _) in copies.items():
        unit = UNIT.get(kind, "NAME.service").replace("NAME", name)
        files += [f"cat >{file} <<'END'\n{text}END".replace("NAME", name) for file, text in KINDS[kind].items()]
        for verb in STARTS[state]:
            (start if verb == "start" else enable).append(f"systemctl --no-reload {verb} {unit}")
        spoil += {"masked": [f"systemctl --no-reload mask {unit}"], "gone": [f"rm {unit}"]}.get(kind, [])
    reload = "systemctl daemon-reload"
    lab.sh("sh", stdin="\n".join([*files, *enable, reload, *start, *spoil, reload]))


def end_state(lab, u_files, name, kind):
    unit = UNIT.get(kind, "NAME.service").replace("NAME", name)
    # A unit that is just dying is given the time to.
    wait = f"while systemctl -q is-active {unit}; do sleep 0.1; done; " if kind == "dying" else ""
    active = lab.sh(f"{wait}systemctl is-active {unit}", check=False)
    return active, sorted(path.replace(name, "NAME") for path in u_files if name in path)


def compare(lab, u, cases):
    ours = {f"{u.name}-{number:03}o": case for number, case in enumerate(cases)}
    theirs = {name[:-1] + "t": case for name, case in ours.items()}
    set_up(lab, u.name, {**ours, **theirs})

    def arguments(name, case):
        return {"name": ASKED.get(case[0], "NAME").replace("NAME", name), **REQUESTS[case[2]]}

    tasks = [{"ansible.builtin.systemd_service": arguments(*copy), "ignore_errors": True} for copy in theirs.items()]
    builtin = lab.play(tasks, interpreter="python").outcomes
    results = {}
    for name, case in ours.items():
        args = {**arguments(name, case), **({"settle_time": 30} if case[0] == "dying" else {})}
        results[name] = [outcome(lab.module("systemd", args, check=check)) for check in (True, False)]

    manual, files, faults = (ROOT / "docs/differences.md").read_text(), u.files(), []
    for (name, case), twin, their_outcome in zip(ours.items(), theirs, builtin):
        kind, _, request = case
        predicted, our_outcome = results[name]
        row, *expected = listed_difference(*case) or (None, their_outcome, their_outcome)
        assert row is None or f"| {row} |" in manual
        if [our_outcome, their_outcome] != expected:
            faults.append((case, "outcomes", our_outcome, their_outcome))
        # Check mode cannot know that a start will fail.
        if predicted != our_outcome and kind not in ("failing", "dying"):
            faults.append((case, "check mode", predicted, our_outcome))
        ends = [end_state(lab, files, copy, kind) for copy in (name, twin)]
        # Where only we act, the end states have to differ.
        if (ends[0] != ends[1]) != (row is not None and our_outcome == "changed"):
            faults.append((case, "end states", *ends))
        runs_anew = request in ("restarted", "reloaded") or (request == "started" and kind in ("oneshot", "skipped"))
        if our_outcome == "changed" and not runs_anew:
            again = outcome(lab.module("systemd", arguments(name, case)))
            if again != "ok":
                faults.append((case, "repeat", again))
    assert not faults, "\n".join(map(json.dumps, faults))


@pytest.fixture
def u(lab):
    units = Units(lab)
    yield units
    units.remove()
    lab.sh(f"rm -f /run/systemd/system-generators/{units.name}; systemctl daemon-reload")


@pytest.mark.versions
def test_a_sample(lab, u):
    compare(lab, u, [tuple(case.split()) for case in SHORT.split(",")])


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS)
def test_the_matrix(lab, u, kind):
    compare(lab, u, list(itertools.product([kind], STARTS, REQUESTS)))
