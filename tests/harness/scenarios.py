"""Reads tests/integration/scenarios/*.yml: for each module that changes something, a short life of one resource.

A file is a list of scenarios with these keys:

    module    the name to call it by
    tasks     arguments, each of which changes what the one before left: create, change, remove
    observe   a shell command that prints the resource's state on the host
    setup     optional: a shell command to run first. What it prints replaces $SETUP in the tasks
    cleanup   a shell command that removes everything. It runs before and after, and may fail
    only_on   optional: bookworm or forky, where only one lab has what it takes
    unforeseen  optional: keys of the result that check mode cannot know, such as the diff of a pull
    name      optional: tells apart two scenarios of one module
    faults    optional: more for test_faults.py, which also gives such a scenario reboots, and a kill in CI
      use       a shell command to run after the first task. It makes the data and attachments that `observe` shows
      once      more arguments for the second task, which it needs to go ahead but which never settle
      refused   arguments that fail after the first task, and that must then be undone
      resume    a shell command that starts again what a reboot has stopped and no task starts
      only      true for a scenario that is for the long fault tests alone

$PODMAN5 stands for the program of Podman 5, and $LXC for the client of LXD or Incus.
"""

import json
from string import Template

import pytest
import yaml

from .lxd import CLIENT
from .podman import PODMAN5
from .tools import ROOT


def scenarios(for_faults=False):
    """One pytest parameter for each scenario."""
    found = []
    for path in sorted((ROOT / "tests/integration/scenarios").glob("*.yml")):
        for description in yaml.safe_load(path.read_text()):
            if description.get("faults", {}).get("only") and not for_faults:
                continue
            marks = [pytest.mark.engines, pytest.mark.versions]
            marks += [pytest.mark.only_on(description["only_on"])] if "only_on" in description else []
            found.append(pytest.param(description, marks=marks, id=description.get("name", description["module"])))
    return found


def filled(data, **words):
    escaped = {name: json.dumps(word)[1:-1] for name, word in words.items()}
    return json.loads(Template(json.dumps(data).replace("$$", "$$$$")).safe_substitute(escaped))


class Scenario:
    """One scenario, set up on the lab while the `with` block lasts."""

    def __init__(self, lab, description):
        self.lab, self.description = lab, filled(description, PODMAN5=PODMAN5, LXC=CLIENT)

    def __enter__(self):
        self.reset()
        return self

    def reset(self):
        self.lab.sh(self.description["cleanup"], check=False)
        self.tasks = filled(self.description["tasks"], SETUP=self.lab.sh(self.description.get("setup", "true")))

    def __exit__(self, *_):
        self.lab.sh(self.description["cleanup"], check=False)

    def observe(self):
        return self.lab.sh(f"({self.description['observe']}) 2>&1; true")

    def run(self, arguments, check=False):
        result = self.lab.module(self.description["module"], arguments, check=check, diff=True)
        assert not result["failed"], f"{arguments}: {result['msg']}"
        return result
