import os
import re

import pytest
from harness.build import build_collection
from harness.lab import STATE, Lab
from harness.tools import unavailable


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


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each file on one worker, and all that use Podman or LXD on the same one.

    The lab's two Podmans share a bridge and firewall chains but no lock, so a start in one can fail one in the other.
    And now and then LXD answers nobody for over 30 seconds, while another test stops an instance.
    """
    paths = {item.path for item in items}
    groups = {path: "engines" if re.search("podman|lxd", path.read_text()) else path.stem for path in paths}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups[item.path]))
