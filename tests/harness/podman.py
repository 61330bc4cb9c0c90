"""The labs' Podmans.

Debian 12 has 4.3 as `podman`, and 5.8 for root as `podman5`. Debian testing has only 5.8, as `podman`.
The engine "rootless" is the system's `podman` run by the user `core`.
"""

import json

import pytest

from .lab import SUITE, outcome

PODMAN5 = "podman5" if SUITE == "bookworm" else "podman"
# Podman 5's Quadlet generator itself, with no wrapper around it.
QUADLET_GENERATOR = f"{'/opt/podman5' if SUITE == 'bookworm' else '/usr'}/libexec/podman/quadlet"

PROGRAMS_AND_USERS = {"podman4": ("podman", "root"), "podman5": (PODMAN5, "root"), "rootless": ("podman", "core")}
# The engine that is `podman` for root, which a task with no `executable` uses.
SYSTEM_ENGINE = "podman4" if SUITE == "bookworm" else "podman5"
PODMAN4 = pytest.param("podman4", marks=pytest.mark.only_on("bookworm"))
ENGINES = [PODMAN4, "podman5", pytest.param("rootless", marks=pytest.mark.long)]


class Podman:
    """Runs tasks and commands on one Podman. `clean` removes what has a name that begins with `prefix`."""

    def __init__(self, lab, engine, prefix=None):
        self.lab, self.prefix = lab, prefix
        self.executable, self.user = PROGRAMS_AND_USERS[engine]
        self.major = 5 if engine == "podman5" or SUITE != "bookworm" else 4
        assert engine != "podman4" or self.major == 4, "only Debian 12 has Podman 4: use PODMAN4 or SYSTEM_ENGINE"
        if engine == "podman5":
            lab.need_podman5()

    def sh(self, arguments, **options):
        return self.lab.sh(f"{self.executable} {arguments}", self.user, **options)

    def task(self, module, args, **options):
        """module: a full name, or ours without `podman_`."""
        name = module if "." in module else f"podman_{module}"
        return self.lab.module(name, {"executable": self.executable, **args}, user=self.user, **options)

    def outcome(self, module, args, **options):
        """`changed` or `ok`, or the message of a failure."""
        result = self.task(module, args, **options)
        return result["msg"] if result["failed"] else outcome(result)

    def settles(self, module, args, **options):
        """Asserts that the task changes something once."""
        assert [self.outcome(module, args, **options) for _ in range(2)] == ["changed", "ok"], args

    def has(self, kind, name):
        return self.lab.succeeds(f"{self.executable} {kind} inspect {name}", self.user)

    def inspect(self, kind, name):
        found = json.loads(self.sh(f"{kind} inspect {name}"))
        return found[0] if isinstance(found, list) else found

    def names(self, listing="ps -a", field="Names"):
        names = self.sh(f"{listing} --format '{{{{.{field}}}}}'").split()
        return sorted(name for name in names if name.startswith(self.prefix))

    def clean(self, *others):
        """others: any of network, secret and volume."""
        steps = [("pod ps", "Name", "pod rm -f -t0"), ("ps -a", "Names", "rm -f -t0 -v -i --depend")]
        steps += [(f"{kind} ls", "Name", f"{kind} rm") for kind in others]
        self.lab.sh(
            "; ".join(
                f"{self.executable} {listing} --format '{{{{.{field}}}}}' | grep ^{self.prefix}"
                f" | xargs -rn1 {self.executable} {removal}"
                for listing, field, removal in steps
            ),
            self.user,
        )
