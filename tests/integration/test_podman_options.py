"""Every flag option against the real Podmans, and the grammar's list of flags against their --help."""

import re

import pytest
import yaml
from harness.lab import outcome
from harness.podman import PODMAN4, Podman
from harness.tools import ROOT

pytestmark = pytest.mark.engines

PACKAGE = ROOT / "modules/podman"
# What a group of options needs besides.
BASES = {"running": {"state": "started", "stop_time": "0"}}


def rows_of(kind):
    return yaml.safe_load((PACKAGE / f"testdata/{kind}_options.yml").read_text())


def groups():
    for kind in ("container", "pod"):
        for group in sorted({row.get("with", "main") for row in rows_of(kind).values()}):
            yield pytest.param(kind, group, marks=[] if group in ("main", "other") else pytest.mark.long)


def help_flags(podman):
    """A line for each flag: the command, the long name, the short name and what it takes."""
    lines = []
    for command in ("global", "run", "create", "pod create"):
        text = podman.sh(f"{command.replace('global', '')} --help")
        for short, name, takes in re.findall(r"^ {2,6}(?:-(\w), )?--([\w-]+)( \S)?", text, re.MULTILINE):
            lines.append(f"{command},{name},{short},{'a value' if takes else 'nothing'}")
    return lines


@pytest.fixture(scope="module", params=[PODMAN4, "podman5"])
def podman(lab, request):
    podman = Podman(lab, request.param, "gpo-")
    podman.clean("network", "secret")
    lab.sh("rm -rf /tmp/gpo; mkdir -p /tmp/gpo/hooks /tmp/gpo/hooks2")
    lab.sh("cd /tmp/gpo; echo E=1 | tee entries entries2; echo {} | tee auth.json auth2.json")
    podman.sh("network create --subnet 10.41.1.0/24 --subnet fd41::/64 gpo-net")
    podman.sh("secret create gpo-secret /tmp/gpo/entries")
    podman.sh("create --name gpo-base -v /tmp/gpo:/base localhost/bb")
    podman.sh("pod create --name gpo-pod --pod-id-file /tmp/gpo/pod-id")
    yield podman
    podman.clean("network", "secret")
    lab.sh("rm -rf /tmp/gpo")


@pytest.mark.versions
def test_the_grammar_is_tested_against_this_help(podman):
    version = podman.sh("--version").split()[-1].split(".")[0]
    recorded = (PACKAGE / f"grammar/testdata/help-{version}.txt").read_text().splitlines()
    flags = help_flags(podman)
    assert len(flags) > 300
    assert set(flags) - set(recorded) == set(), "add these lines to the file, and the flags to the grammar"


@pytest.mark.parametrize(("kind", "group"), list(groups()))
def test_options_settle_and_are_seen_when_changed_or_removed(podman, kind, group):
    rows = {
        name: row
        for name, row in rows_of(kind).items()
        if row.get("with", "main") == group
        and "argv" not in row
        and row.get("since", 4) <= podman.major <= row.get("until", 5)
    }
    base = {"name": f"gpo-{kind}-{group}", "state": "created"}
    if kind == "container":
        base |= {"image": "localhost/bb", "command": "sleep 1d", **BASES.get(group, {})}
    first, second = ({name: row["values"][i] for name, row in rows.items()} for i in (0, 1))
    if group == "rootfs":
        first["image"], rows["image"] = "/tmp/gpo/hooks", {}

    made = podman.task(kind, base | first)
    assert outcome(made) == "changed", made.get("msg")
    again = podman.task(kind, base | first)
    assert (outcome(again), again.get("reason"), again.get("warnings")) == ("ok", None, None)
    for options in (second, {}):
        result = podman.task(kind, base | options, check=True)
        seen = set(result.get("reason", str(result.get("msg"))).removesuffix(" changed").split(", "))
        assert seen == {name for name, row in rows.items() if not row.get("client")}
    assert podman.inspect(kind, base["name"])["Id"] == made[kind]["Id"]
