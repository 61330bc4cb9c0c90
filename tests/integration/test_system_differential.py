"""The modules for system settings, access and archives do what their Python peers do, on a table of cases for each.

Each file in system/ has these keys. Scripts run in a work folder, whose path is $W.

    module          the full name
    observe         a script that prints the host's state
    setup, cleanup  optional scripts for each case. `once` and `finally` run before and after all cases
    ignore          optional: keys of the result that are not compared
    excused         optional: as in a case, for all of them
    cases           each with `args` and what it `does`: changed, ok or failed. It may have a `setup` and a `user`.
                    `says` is a part of both failures' messages. `excused` names what docs/differences.md lists
                    as different, such as `again.changed`. A `long` case is left out of CI.
                    `always` marks a task that acts each time that it runs

Both sides run each case in check mode, for real, and once more.
"""

import difflib
import io
import json
import re
import tarfile
import uuid
from fnmatch import fnmatch
from pathlib import Path

import pytest
import yaml
from harness.lab import PEER_PYTHON
from harness.tools import NEWEST, core_bin, need_peers, peer_collections

DATA = Path(__file__).parent / "system"
SUITES = {path.stem: yaml.safe_load(path.read_text()) for path in sorted(DATA.glob("*.yml"))}
NOT_COMPARED = ["invocation", "deprecations", "warnings", "failed"]


def tables():
    for name, suite in SUITES.items():
        for long in sorted({case.get("long", False) for case in suite["cases"]}):
            cases = [case for case in suite["cases"] if case.get("long", False) == long]
            marks = [pytest.mark.long] * long
            yield pytest.param({**suite, "cases": cases}, marks=marks, id=name + "-long" * long)


@pytest.fixture(scope="module")
def home(lab):
    """A folder on the host with the Python modules."""
    need_peers()
    home = f"/var/tmp/sy-{uuid.uuid4().hex[:8]}"
    roots = {"ansible": core_bin(NEWEST).parent / "core", "ansible_collections": peer_collections()[0]}
    parts = {"ansible/release.py", "ansible/module_utils"}
    for suite in SUITES.values():
        namespace, collection, short = suite["module"].split(".")
        package = "ansible" if collection == "builtin" else f"ansible_collections/{namespace}/{collection}/plugins"
        parts |= {f"{package}/module_utils", f"{package}/modules/{short}.py"}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:
        for part in parts:
            tar.add(roots[part.split("/")[0]] / part, part, filter=lambda item: None if ".pyc" in item.name else item)
        for script in DATA.glob("*.py"):
            tar.add(script, script.name)
    lab.sh(f"mkdir -m 755 {home} && tar -xC {home} && touch {home}/ansible/__init__.py", stdin=archive.getvalue())
    yield home
    lab.sh(f"rm -rf --one-file-system {home}")


def outcome(result):
    return "failed" if result.get("failed") else "changed" if result.get("changed") else "ok"


def comparable(result, ignore):
    if result.get("failed"):
        return {"changed": "failed"}
    kept = {key: item for key, item in result.items() if key not in [*NOT_COMPARED, *ignore]}
    if "backup_file" in kept:
        kept["backup_file"] = bool(kept["backup_file"])
    for key in {"archived", "expanded_paths"} & kept.keys():
        kept[key] = sorted(kept[key])  # Python lists them in the order of the folder's entries.
    if "diff" in kept:
        entries = kept["diff"] if isinstance(kept["diff"], list) else [kept["diff"]]
        kept["diff"] = [(e.get("before"), e.get("after")) for e in entries if e.get("before") != e.get("after")]
    return {"diff": [], **kept, "changed": outcome(result)}


def disagreements(suite, case, python, ours):
    """Yields what differs from Python, each as its name and a description."""
    for step in ("check", "run", "again"):
        results = [side[step]["result"] for side in (ours, python)]
        # Where the real run fails, only one side may foresee it.
        if step == "check" and case["does"] == "failed":
            continue
        mine, theirs = (comparable(result, suite.get("ignore", [])) for result in results)
        if "failed" in (mine["changed"], theirs["changed"]) and mine != theirs:
            yield f"{step}.changed", f"ours is {results[0]}, Python's is {results[1]}"
            continue
        for key in sorted({*mine, *theirs}):
            if mine.get(key, "nothing") != theirs.get(key, "nothing"):
                yield (
                    f"{step}.{key}",
                    f"ours is {mine.get(key, 'nothing')!r}, Python's is {theirs.get(key, 'nothing')!r}",
                )
    states = [re.sub(r"\.\d+\.[\d@:-]+~", ".BACKUP", side["run"]["state"]).split("\n") for side in (python, ours)]
    if states[0] != states[1]:
        yield "state", "\n        ".join(map(repr, difflib.unified_diff(*states, "Python", "ours", n=0, lineterm="")))
    if case.get("says", "") not in python["run"]["result"].get("msg", ""):
        yield "says", f"Python says {python['run']['result'].get('msg')!r}"


def faults(case, ours):
    """Yields what is wrong with our side, whatever Python does."""
    check, run, again = (ours[step] for step in ("check", "run", "again"))
    if outcome(run["result"]) != case["does"] or case.get("says", "") not in run["result"].get("msg", ""):
        yield f"the result is {run['result']}"
    if check["state"] != ours["start"]:
        yield "check mode changed the host"
    if case["does"] != "failed" and outcome(check["result"]) != case["does"]:
        yield f"check mode says {check['result']}"
    if not case.get("always") and (run["state"] != ours["start"]) != (case["does"] == "changed"):
        yield f"the state went from {ours['start']!r} to {run['state']!r}"
    if not case.get("always") and (again["result"].get("changed") or again["state"] != run["state"]):
        yield f"the second run did not settle: {again['result']}"


@pytest.mark.parametrize("suite", list(tables()))
def test_same_state_and_result(lab, home, suite):
    cases = [
        {**case, "args": json.loads(json.dumps(case["args"]).replace("$W", f"{home}/work"))} for case in suite["cases"]
    ]
    # In a mount namespace of its own, a case cannot leave a mount behind.
    command = f"unshare --mount {PEER_PYTHON} {home}/compare.py {lab.binary} {home}/work"
    observed = json.loads(lab.sh(command, stdin=json.dumps({**suite, "cases": cases})))
    report = []
    for case, seen in zip(suite["cases"], observed, strict=True):
        found = list(faults(case, seen["ours"]))
        for name, description in disagreements(suite, case, **seen):
            if not any(fnmatch(name, pattern) for pattern in suite.get("excused", []) + case.get("excused", [])):
                found.append(f"{name}: {description}")
        if found:
            report += [str(case), *(f"    {line}" for line in found)]
    if report:
        pytest.fail("\n".join(report), pytrace=False)
