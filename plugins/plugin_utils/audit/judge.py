"""Decides for a task whether gopack serves it."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from .. import ansible_internals
from . import nodes
from .nodes import Node
from .report import Report
from .task import Task

# These run on the controller, or in the host's shell, or call only modules that we serve.
NEED_NO_PYTHON = {
    *(
        f"ansible.builtin.{name}"
        for name in (
            *("add_host", "assert", "debug", "fail", "fetch", "gather_facts", "group_by", "include_vars", "meta"),
            *("pause", "raw", "reboot", "script", "set_fact", "set_stats", "validate_argument_spec"),
            "wait_for_connection",
        )
    ),
    "ansible.posix.synchronize",
    "gopack.core.install_interpreter",
}
MARKS = [f"{kind}_{end}_string" for kind in ("block", "variable", "comment") for end in ("start", "end")]
# For Ansible's action plugins: the module that each one calls, and the options that it keeps for itself.
ACTIONS = {
    "assemble": ("assemble", ["decrypt"]),
    "command": ("command", ["cmd"]),
    "copy": ("copy", ["content", "decrypt", "local_follow"]),
    "dnf": ("dnf", ["use", "use_backend"]),
    "package": ("apt", ["use"]),
    "service": ("systemd", ["use", "pattern", "runlevel", "sleep", "arguments", "args"]),
    "shell": ("command", ["cmd"]),
    "template": ("copy", [*MARKS, "newline_sequence", "trim_blocks", "lstrip_blocks", "output_encoding", "decrypt"]),
    "unarchive": ("unarchive", ["decrypt", "copy"]),
    "yum": ("dnf", ["use", "use_backend"]),
}


class Judge:
    def __init__(self, report: Report) -> None:
        self._report = report
        with open(os.path.join(os.path.dirname(__file__), "served.json"), encoding="utf-8") as file:
            self._served = {name: module for module in json.load(file) for name in module["names"]}

    def judge(self, task: Task, folders: frozenset[str]) -> None:
        """folders are those of the playbook and its roles, which may hold plugins."""
        self._report.tasks.add(task.place)
        if task.scope.on_controller:
            return
        if nodes.is_template(task.module):
            self._report.undecided(f"the module's name, {task.module}, is a template", task.place)
            return
        name, reason = self._resolve(task.module, task.scope.collections, folders)
        action, own_options = ACTIONS.get(name.removeprefix("ansible.builtin."), (None, []))
        module = self._served.get(f"ansible.builtin.{action}" if action else name)
        if name in NEED_NO_PYTHON:
            return
        if reason:
            self._report.undecided(reason, task.place)
        elif module is None:
            self._report.unserved(name, "", task.place)
        elif not task.scope.serving and not name.startswith("gopack.core."):
            self._report.unserved(name, "gopack_serve_modules: false", task.place)
        else:
            if task.templated_options:
                self._report.undecided(f"the options of {name} come from a template", task.place)
            if name == "ansible.builtin.package":
                # Its other options go to whichever package manager the host has.
                own_options = [*own_options, *self._served.get("ansible.builtin.dnf", module)["options"]]
            options = {**self._defaults(task, name, module, folders), **task.options}
            self._options(task, name, module, {key: node for key, node in options.items() if key not in own_options})

    def _options(self, task: Task, name: str, module: Any, given: dict[str, Node]) -> None:
        for option, node in unknown_options(given, module["options"], ""):
            if nodes.may_be_omitted(node):
                self._report.undecided(f"{name} may get the option {option}, which is not served", task.place)
            else:
                self._report.unserved(name, option, task.place)
        for rule in module.get("declines", []):
            node = next((given[alias] for alias in rule["names"] if alias in given), None)
            option, text = rule["names"][0], nodes.text(node)
            if nodes.is_template(text):
                self._report.undecided(f"some values of the option {option} of {name} are not served", task.place)
            elif nodes.items(node) and is_declined(rule, text):
                self._report.unserved(name, f"{option}: {text}" if "value" in rule else option, task.place)

    def _defaults(self, task: Task, name: str, module: Any, folders: frozenset[str]) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for defaults in task.scope.defaults:
            for key, options in nodes.mapping(defaults).items():
                collection, _, group = key.removeprefix("group/").rpartition(".")
                if key.startswith("group/"):
                    applies = name.startswith(collection) and group in (module.get("group"), "all")
                else:
                    applies = self._resolve(key, (), folders)[0] == name
                found.update(nodes.mapping(options) if applies else {})
        return found

    def _resolve(self, name: str, collections: tuple[str, ...], folders: frozenset[str]) -> tuple[str, str]:
        """The module's full name, found in Ansible's order, and why it cannot be judged if that is so."""
        short = name.removeprefix("ansible.legacy.")
        if "." not in name:
            for full in (f"{collection}.{name}" for collection in collections if collection != "ansible.legacy"):
                if full in self._served or find_module(full).path:
                    return self._resolve(full, (), folders)
        if "." not in short:
            if short in own_plugins(folders, "action_plugins"):
                return short, f"{short} is an action plugin of your own, which may call any module"
            if short in own_plugins(folders, "library"):
                return f"{short} (in library/)", ""
        found = find_module(short)
        known = [alias for alias in (*found.names, f"ansible.builtin.{short}") if self._is_known(alias)]
        if known and not found.is_own:
            return known[0], ""
        if found.is_only_action:
            return found.names[-1], f"{found.names[-1]} is an action plugin, which may call any module"
        return found.names[-1] + " (in library/)" * found.is_own, ""

    def _is_known(self, name: str) -> bool:
        return name in self._served or name in NEED_NO_PYTHON or name.partition("ansible.builtin.")[2] in ACTIONS


find_module = cache(ansible_internals.find_module)


@cache
def own_plugins(folders: frozenset[str], kind: str) -> set[str]:
    paths = (path for top in folders for path in glob.glob(f"{glob.escape(top)}/{kind}/**", recursive=True))
    return {os.path.splitext(os.path.basename(path))[0] for path in paths if os.path.isfile(path)}


def unknown_options(given: dict[str, Node], table: dict[str, Any], prefix: str) -> Iterator[tuple[str, Node]]:
    for name, node in given.items():
        if name not in table and not nodes.is_template(name):
            yield prefix + name, node
        elif table.get(name):
            for item in nodes.items(node):
                yield from unknown_options(nodes.mapping(item), table[name], f"{prefix}{name}.")


def is_declined(rule: dict[str, Any], text: str) -> bool:
    """A rule names either the one value that is declined, or the one that is not."""
    other = rule.get("value", rule.get("default"))
    is_same = text == other or (other in ("True", "False") and nodes.truth(text) == (other == "True"))
    return is_same == ("value" in rule)
