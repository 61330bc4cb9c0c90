"""What the audit found, as data and as text."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Any

from .task import Place


class Report:
    def __init__(self, base: str) -> None:
        self._base = base
        self.tasks: set[Place] = set()
        # For each file, why it could not be read.
        self.unreadable: dict[str, str] = {}
        self._unserved: dict[tuple[str, str], set[Place]] = defaultdict(set)
        self._undecided: dict[str, set[Place]] = defaultdict(set)

    def unserved(self, module: str, option: str, place: Place) -> None:
        self._unserved[module, option].add(place)

    def undecided(self, reason: str, place: Place) -> None:
        self._undecided[reason].add(place)

    def data(self) -> dict[str, Any]:
        """The JSON that docs/guides/audit.md describes."""
        unserved = sorted(self._unserved.items(), key=lambda entry: (-len(entry[1]), entry[0]))
        needing = len(set().union(*self._unserved.values()))
        doubts = len(set().union(*self._undecided.values())) + len(self.unreadable)
        return {
            "verdict": verdict(len(self.tasks), needing, doubts),
            "tasks": len(self.tasks),
            "need_python": needing,
            "modules": [{"module": name, **self._at(places)} for (name, option), places in unserved if not option],
            "options": [
                {"module": name, "option": option, **self._at(places)} for (name, option), places in unserved if option
            ],
            "undecided": [{"reason": reason, **self._at(places)} for reason, places in sorted(self._undecided.items())],
            "unreadable": [{"file": self._show(path), "reason": why} for path, why in sorted(self.unreadable.items())],
        }

    def _at(self, places: set[Place]) -> dict[str, Any]:
        return {"count": len(places), "places": [f"{self._show(path)}:{line}" for path, line in sorted(places)]}

    def _show(self, path: str) -> str:
        return path.removeprefix(os.path.join(self._base, ""))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def verdict(tasks: int, needing: int, doubts: int) -> str:
    doubt = f" The audit could not decide {count(doubts, 'place')}." if doubts else ""
    if needing:
        return f"Needs Python on the host, for {needing} of {count(tasks, 'task')}.{doubt}"
    if not tasks:
        return f"No task was found.{doubt}"
    return f"{'May run' if doubts else 'Runs'} with no Python on the host: {count(tasks, 'task')} checked.{doubt}"


def text(data: dict[str, Any]) -> str:
    sections = {
        "Modules that gopack does not serve": [(entry["module"], entry) for entry in data["modules"]],
        "Options that gopack does not serve": [(f"{e['module']}: {e['option']}", e) for e in data["options"]],
        "What the audit could not decide": [(entry["reason"], entry) for entry in data["undecided"]],
    }
    lines = []
    for title, entries in sections.items():
        lines += [title] * bool(entries)
        for name, entry in entries:
            lines += [f"  {name} ({entry['count']})", *(f"      {place}" for place in entry["places"])]
    lines += ["Files that could not be read"] * bool(data["unreadable"])
    lines += [f"  {entry['file']}: {entry['reason']}" for entry in data["unreadable"]]
    return "\n".join([*lines, f"Verdict: {data['verdict']}"])
