"""Each module takes its peer's options, aliases, defaults, choices and return keys, from the newest documentation."""

import json
import os
import re
import subprocess

import pytest
from harness.tools import NEWEST, ROOT, core_bin, need_peers, peer_collections

# Handled by the builtin's action plugin, on the controller.
ACTION_OPTIONS = {
    "unarchive": {"copy", "decrypt"},
    "assemble": {"decrypt"},
    "copy": {"decrypt", "local_follow"},
    "uri": {"remote_src"},
    "service": {"use"},
}


@pytest.fixture(scope="module")
def pairs(build):
    ours = json.loads(subprocess.check_output([build.binary, "--describe"]))
    ours = {name: module for name, module in ours.items() if module["Peers"]}
    argv = [core_bin(NEWEST) / "ansible-doc", "--json", *(module["Peers"][0] for module in ours.values())]
    need_peers()
    env = {**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_COLLECTIONS_PATH": str(peer_collections()[0])}
    peers = json.loads(subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True).stdout)
    return [(name, module, peers[module["Peers"][0]]) for name, module in ours.items()]


def listed_in_manual():
    """The `module.key` entries under the manual's heading for them."""
    section = (ROOT / "docs/differences.md").read_text().split("## Defaults and return keys")[1].split("\n## ")[0]
    return set(re.findall(r"`(\w+\.[\w.]+)`", section))


def gaps(table, peer_options, excused, prefix=""):
    rows = {name: row for row in table or [] for name in [row["Name"], *(row["Aliases"] or [])]}
    for name, peer in peer_options.items():
        if prefix + name in excused:
            continue
        missing = [spelling for spelling in [name, *peer.get("aliases", [])] if spelling not in rows]
        yield from (prefix + spelling for spelling in missing)
        if missing:
            continue
        row = rows[name]
        default = row["Default"] if row["PeerDefault"] is None else row["PeerDefault"]
        if not same_default(default, peer.get("default")):
            yield prefix + name
        if row["Choices"]:
            refused = {str(choice) for choice in peer.get("choices", [])} - set(row["Choices"])
            yield from (f"{prefix}{name}={choice}" for choice in refused)
        if row["Required"] and not peer.get("required"):
            yield f"{prefix}{name} is required"
        yield from gaps(row["Options"], peer.get("suboptions", {}), excused, f"{prefix}{name}.")


def same_default(ours, theirs):
    """Empty and unset are alike, and so are the spellings of one value that Ansible takes."""
    if isinstance(ours, list) and isinstance(theirs, str):
        theirs = theirs.split(",")
    if isinstance(ours, bool) and isinstance(theirs, str):
        theirs = theirs == "yes"
    return ours == theirs or str(ours) == str(theirs) or not (ours or theirs)


def test_nothing_of_a_peer_is_missing_unless_the_manual_lists_it(pairs):
    found = set()
    for name, module, peer in pairs:
        excused = {*(module["Lacks"] or []), *ACTION_OPTIONS.get(name, ()), "free_form"}
        found |= {f"{name}.{gap}" for gap in gaps(module["Options"], peer["doc"].get("options", {}), excused)}
        returned = {key["Name"] for key in module["Returns"] or []} | {"msg", "changed", "stdout_lines", "stderr_lines"}
        found |= {f"{name}.{key}" for key in peer["return"] or {} if key not in returned}
    assert len(pairs) > 30
    assert sorted(found) == sorted(listed_in_manual())
