"""One of the lab's three Podmans, for the tests of what containers use."""

import json

import pytest

ENGINES = ["podman", "podman5", pytest.param("rootless", marks=pytest.mark.long)]


class PodmanHost:
    def __init__(self, lab, engine):
        if engine == "podman5":
            lab.need_podman5()
        self.lab = lab
        self.executable = "podman5" if engine == "podman5" else "podman"
        self.user = "core" if engine == "rootless" else "root"

    def sh(self, arguments, **options):
        return self.lab.sh(f"{self.executable} {arguments}", self.user, **options)

    def has(self, kind, name):
        return self.lab.succeeds(f"{self.executable} {kind} inspect {name}", self.user)

    def inspect(self, kind, name):
        return json.loads(self.sh(f"{kind} inspect {name}"))[0]

    def task(self, module, args, **options):
        name = module if "." in module else f"podman_{module}"
        return self.lab.module(name, {"executable": self.executable, **args}, user=self.user, **options)

    def outcome(self, module, args, **options):
        """`changed` or `ok`, or the message of a failure."""
        result = self.task(module, args, **options)
        return result["msg"] if result["failed"] else "changed" if result["changed"] else "ok"

    def settles(self, module, args, **options):
        """Asserts that the task changes something once."""
        assert [self.outcome(module, args, **options) for _ in range(2)] == ["changed", "ok"], args
