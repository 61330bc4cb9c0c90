"""For every module that changes something: check mode touches nothing, and reports what the real run then does."""

import json
import subprocess

import pytest
from harness.scenarios import Scenario, scenarios

# Their programs cannot run in a lab, so Go tests drive them with scripts.
SCRIPTED = {"apk", "rpm_ostree_pkg", "snap"}


def test_every_module_that_changes_something_has_a_scenario(build):
    modules = json.loads(subprocess.check_output([build.binary, "--describe"]))
    changing = {name for name, module in modules.items() if module["Converges"]}
    assert changing - SCRIPTED == {scenario.values[0]["module"].split(".")[-1] for scenario in scenarios()}


@pytest.mark.parametrize("description", scenarios())
def test_check_mode_foretells_the_run(lab, description):
    with Scenario(lab, description) as scenario:
        for arguments in scenario.tasks:
            before = scenario.observe()
            foretold = scenario.run(arguments, check=True)
            assert scenario.observe() == before, f"check mode changed the host: {arguments}"
            result = scenario.run(arguments)
            after = scenario.observe()
            assert result["changed"] and after != before, f"nothing changed: {arguments}"
            # Docker's modules list their actions in check mode only.
            for key in ({"changed", "diff"} | {"actions"} & result.keys()) - {*description.get("unforeseen", [])}:
                assert foretold.get(key) == result.get(key), f"{key} differs from check mode: {arguments}"
            assert not scenario.run(arguments)["changed"], f"changed twice: {arguments}"
            assert scenario.observe() == after, f"the repeat changed the host: {arguments}"
