"""Where the checkout and the installed tools are."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = CACHE / "gopack-tools"
NEWEST = "newest"  # whichever ansible-core Debian testing has
CI_CORES = ("2.14", "2.17", "2.19", "2.20", NEWEST)
CORES = ("2.14", "2.15", "2.16", "2.17", "2.19", "2.20", NEWEST)
DEFAULT_CORE = os.environ.get("LAB_CORE", NEWEST)


def unavailable(reason):
    """Skips the test, except under CI, where everything must run."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def core_bin(core=None):
    """The folder of an ansible-core's programs. With no version: LAB_CORE, the newest, or whichever is installed."""
    wanted = core or DEFAULT_CORE
    folder = Path("/usr/bin") if wanted == "2.14" else TOOLS / f"ansible-{wanted}" / "bin"
    if (folder / "ansible-playbook").exists():
        return folder
    if core is None and wanted == NEWEST and shutil.which("ansible-playbook"):
        return Path(shutil.which("ansible-playbook")).parent
    return unavailable(f"ansible-core {wanted} is not installed: 2.14 needs root, the others micromamba")


def on_cores(*in_ci):
    """Parameters for each ansible-core. All but those given are marked `long`."""
    return [pytest.param(core, marks=[] if core in in_ci else [pytest.mark.long]) for core in CORES]


def core_and_pipelining(*in_ci):
    """Parameters for each ansible-core with and without pipelining. All but the pairs given are marked `long`."""
    pairs = [(core, pipelining) for core in CORES for pipelining in (True, False)]
    return [pytest.param(*pair, marks=[] if pair in in_ci else [pytest.mark.long]) for pair in pairs]


def peer_collections():
    """The collections path that holds the newest containers.podman and the others, as a list of none or one."""
    return [found.parent for found in TOOLS.glob(f"ansible-{NEWEST}/lib/ansible_collections")]


def older_peer_collections():
    """The same for the collections that come with core 2.20, containers.podman 1.19 among them."""
    return sorted({found.resolve().parent for found in TOOLS.glob("ansible-2.20/lib/*/*/ansible_collections")})


def need_peers():
    if not peer_collections():
        unavailable("the Python collections are not installed: they need micromamba")
