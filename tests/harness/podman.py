"""One of the lab's Podmans, for the tests of containers and pods."""

import json
import re

ENGINES = {"podman4": ("podman", "root"), "podman5": ("podman5", "root"), "rootless": ("podman", "core")}


class Podman:
    """Runs tasks and commands on one Podman. `clean` removes what has a name that begins with `prefix`."""

    def __init__(self, lab, engine, prefix):
        self.lab, self.prefix = lab, prefix
        self.executable, self.user = ENGINES[engine]
        if engine == "podman5":
            lab.need_podman5()

    def __call__(self, arguments, **options):
        return self.lab.sh(f"{self.executable} {arguments}", self.user, **options)

    def task(self, module, args, **options):
        return self.lab.module(module, {"executable": self.executable, **args}, user=self.user, **options)

    def inspect(self, name, kind="container"):
        found = json.loads(self(f"{kind} inspect {name}"))
        return found[0] if isinstance(found, list) else found

    def names(self, listing="ps -a", field="Names"):
        names = self(f"{listing} --format '{{{{.{field}}}}}'").split()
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

    def help_flags(self):
        """A line for each flag: the command, the long name, the short name and what it takes."""
        lines = []
        for command in ("global", "run", "create", "pod create"):
            text = self(f"{command.replace('global', '')} --help")
            for short, name, takes in re.findall(r"^ {2,6}(?:-(\w), )?--([\w-]+)( \S)?", text, re.MULTILINE):
                lines.append(f"{command},{name},{short},{'a value' if takes else 'nothing'}")
        return lines


def outcome(result):
    return "failed" if result["failed"] else "changed" if result["changed"] else "ok"
