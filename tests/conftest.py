import collections
import os

import pytest
from harness.build import build_collection
from harness.lab import CONNECTION, OWN_COPY, STATE, SUITE, Lab
from harness.tools import DEFAULT_CORE, NEWEST, unavailable


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """The working tree, built and laid out as an installed collection."""
    return build_collection(tmp_path_factory.mktemp("collections"))


@pytest.fixture(scope="session")
def lab(build):
    """The running lab, with the binary under test at `lab.binary`."""
    if os.geteuid() != 0:
        unavailable("the lab needs root")
    assert (STATE / "extras").exists(), "the lab is not built: run `make lab`"
    host = Lab(build)
    yield host
    host.close()


@pytest.fixture(autouse=True)
def connection(request):
    if "lab" in request.fixturenames:
        request.getfixturevalue("lab").connection = (
            "ssh" if request.node.get_closest_marker("plain_ssh") else CONNECTION
        )


def belongs_elsewhere(item):
    if item.get_closest_marker("newest_core") and DEFAULT_CORE != NEWEST:
        return True
    return any(mark.args[0] != SUITE for mark in item.iter_markers("only_on"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Leaves out the tests of another lab or core. Keeps each file on one worker.

    Workers that share a lab leave all `engines` tests to one of them.
    Debian 12's two Podmans share a bridge and firewall chains but no lock, so a start in one can fail one in the other.
    The fault tests take long and share nothing, so workers with a lab each divide them.
    """
    elsewhere = [item for item in items if belongs_elsewhere(item)]
    config.hook.pytest_deselected(items=elsewhere)
    items[:] = [item for item in items if item not in elsewhere]
    for item in items:
        if OWN_COPY and item.path.stem == "test_faults":
            continue
        shared = item.get_closest_marker("engines") and not OWN_COPY
        item.add_marker(pytest.mark.xdist_group("engines" if shared else item.path.stem))


def pytest_terminal_summary(terminalreporter):
    """Adds up the faults that test_faults.py has caused."""
    total = collections.Counter()
    for report in terminalreporter.stats.get("", []):
        if report.when == "teardown":
            total.update(dict(report.user_properties).get("faults", {}))
    if total:
        terminalreporter.write_line("faults: " + ", ".join(f"{count} x {kind}" for kind, count in total.items()))
