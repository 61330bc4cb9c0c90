"""Finds the gopack binary for a platform on the controller: shipped, or built earlier from the shipped source."""

from __future__ import annotations

import hashlib
import os
from typing import NamedTuple

from ansible.errors import AnsibleError

ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
SOURCES = ("go.mod", "go.sum", "cmd", "collection", "connection", "internal", "modules")

# What `uname -sm` prints on each platform.
PLATFORMS = {
    "linux-amd64": ("Linux x86_64",),
    "linux-arm64": ("Linux aarch64", "Linux arm64"),
    "linux-arm": ("Linux armv6l", "Linux armv7l", "Linux armv8l"),
    "linux-riscv64": ("Linux riscv64",),
    "darwin-arm64": ("Darwin arm64",),
    "darwin-amd64": ("Darwin x86_64",),
}


class Binary(NamedTuple):
    path: str
    digest: str
    size: int


def platform_of(machine: str) -> str:
    """Names the platform for which `uname -sm` prints `machine`."""
    for platform, machines in PLATFORMS.items():
        if machine in machines:
            return platform
    raise AnsibleError(f"gopack does not support the architecture '{machine}'; it runs on {', '.join(PLATFORMS)}")


def available() -> dict[str, Binary]:
    """The binaries that need no building, by platform."""
    found: dict[str, Binary] = {}
    if os.path.isdir(_builds()):
        found.update(_read(_build_folder()))
    found.update(_read(os.path.join(ROOT, "bin")))
    return found


def for_platform(platform: str) -> Binary:
    """The binary for a platform, which is built now if it does not exist yet."""
    if platform not in available():
        # Ansible compiles a plugin's imports again for every task, so rare paths are imported late.
        from .build import build

        build(ROOT, platform, os.path.join(_build_folder(), platform))
    return available()[platform]


def for_controller() -> Binary:
    """The binary for the machine that Ansible runs on."""
    system = os.uname()
    return for_platform(platform_of(f"{system.sysname} {system.machine}"))


def _read(folder: str) -> dict[str, Binary]:
    found = {}
    for platform in PLATFORMS:
        path = os.path.join(folder, platform, "gopack")
        try:
            with open(path + ".sha256", encoding="ascii") as checksum:
                found[platform] = Binary(path, checksum.read(64), os.path.getsize(path))
        except FileNotFoundError:
            continue
    return found


def _builds() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "gopack-build")


def _build_folder() -> str:
    """A folder named after the state of the source. It uses sizes and dates, because every task calls this."""
    state = hashlib.sha256(os.fsencode(ROOT))
    for source in SOURCES:
        top = os.path.join(ROOT, source)
        paths = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
        for path in sorted([top] if os.path.isfile(top) else paths):
            status = os.stat(path)
            state.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\n"))
    return os.path.join(_builds(), state.hexdigest()[:24])
