"""The file modules give the same results and leave the same files as Ansible's own, on a table of cases."""

import io
import json
import re
import tarfile
import uuid
from pathlib import Path

import pytest
import yaml
from harness.lab import PEER_PYTHON
from harness.tools import NEWEST, core_bin

DATA = Path(__file__).parent / "files"
CASES = [
    {"module": module, "user": "root", "excused": [], **dict(zip(("setup", "args", "user", "excused"), row))}
    for module, rows in yaml.safe_load((DATA / "cases.yml").read_text()).items()
    for row in rows
]
# What differs between two runs of one module.
VOLATILE = {"inode", "ctime", "atime", "mtime", "version", "invocation", "deprecations"}


@pytest.fixture(scope="module")
def observed(lab):
    home = f"/var/tmp/fi-{uuid.uuid4().hex[:8]}"
    ansible = core_bin(NEWEST).parent / "core/ansible"
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for part in ("release.py", "module_utils", "modules"):
            tar.add(ansible / part, f"ansible/{part}", filter=lambda item: None if ".pyc" in item.name else item)
        tar.add(DATA / "compare.py", "compare.py")
    try:
        lab.sh(f"mkdir -m 755 {home} && tar -xC {home} && touch {home}/ansible/__init__.py", stdin=archive.getvalue())
        cases = json.dumps(CASES).replace('"@', f'"{home}/work')
        yield json.loads(lab.sh(f"{PEER_PYTHON} {home}/compare.py {lab.binary} {home}/work", stdin=cases))
    finally:
        lab.sh(f"rm -rf {home}")


def steady(value):
    """The value without times, inode numbers and random names."""
    if isinstance(value, dict):
        return {steady(key): key if key in VOLATILE else steady(item) for key, item in value.items()}
    if isinstance(value, list):
        return [steady(item) for item in value]
    if isinstance(value, str):
        return re.sub(r"tmp\.\w{8}", "tmp.RANDOM", re.sub(r"\.\d+\.[\d@:-]+~$", ".BACKUP", value))
    return value


def shown(diff):
    """The entries of a diff that Ansible would print."""
    entries = diff if isinstance(diff, list) else [diff]
    return [entry for entry in entries if entry.get("before") != entry.get("after")]


def comparable(result):
    if result.get("failed"):
        return {key: result.get(key) for key in ("failed", "exit_status", "stdout", "stderr")} | {
            "rc": result.get("rc") or 0
        }
    if str(result.get("msg")).endswith("would be created"):
        # Python stops here, short of the keys that a real run returns.
        result = {key: result[key] for key in ("msg", "changed", "src")}
    kept = steady({key: item for key, item in result.items() if key not in ("invocation", "deprecations")})
    return kept | {
        "changed": result.get("changed", False),
        "diff": shown(kept.get("diff", [])),
        "warnings": bool(result.get("warnings")),
        "skipped_paths": sorted(result.get("skipped_paths", [])),
        "files": sorted(kept.get("files", []), key=lambda file: file["path"]),
    }


def differences(ours, python, where):
    if isinstance(ours, dict) and isinstance(python, dict):
        for key in sorted({*ours, *python}):
            yield from differences(ours.get(key, "nothing"), python.get(key, "nothing"), f"{where}.{key}")
    elif ours != python:
        yield f"{where}: ours is {ours!r}, Python's is {python!r}"


def disagreements(python, ours):
    yield from differences(ours["check"]["files"], ours["start"], "after check mode")
    for step in ("check", "run", "again"):
        # Where the real run fails, we may foresee it in check mode; Python often does not.
        if step == "check" and ours[step]["result"].get("failed") and python["run"]["result"].get("failed"):
            continue
        yield from differences(comparable(ours[step]["result"]), comparable(python[step]["result"]), step)
        if step != "check":
            yield from differences(steady(ours[step]["files"]), steady(python[step]["files"]), f"files after {step}")


def test_same_results_and_files(observed):
    assert len(observed) == len(CASES)
    report = []
    for case, seen in zip(CASES, observed):
        # Python shows no diff for a copy on the host.
        excused = case["excused"] + ["check.diff", "run.diff"] * bool(case["args"].get("remote_src"))
        if found := [line for line in disagreements(**seen) if line.split(":")[0] not in excused]:
            report += [str(case), *(f"    {line}" for line in found)]
    assert not report, "\n".join(report)
