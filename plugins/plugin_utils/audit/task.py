"""One task, as far as the audit needs to know it: where it stands, what it calls, and what it inherits."""

from __future__ import annotations

from typing import NamedTuple

from .. import ansible_internals
from . import nodes
from .nodes import Node

CONTROLLER_NAMES = ("localhost", "127.0.0.1", "::1")
# Besides the keywords of the running ansible-core, those of older ones and those that are no attributes.
OTHER_KEYWORDS = {"local_action", "listen", "static", "sudo", "sudo_user", "su", "su_user", "always_run"}


class Place(NamedTuple):
    path: str
    line: int


class Scope(NamedTuple):
    """What a task inherits from its play, role and blocks."""

    # The playbook's folder, and the role's if there is one.
    home: str
    role: str = ""
    collections: tuple[str, ...] = ()
    on_controller: bool = False
    serving: bool = True
    defaults: tuple[Node, ...] = ()

    def within(self, keys: dict[str, Node]) -> Scope:
        """The scope inside a play, role, block or task that has these keys."""
        variables = nodes.mapping(keys.get("vars"))
        connection = nodes.text(variables.get("ansible_connection") or keys.get("connection"))
        target = nodes.text(keys.get("delegate_to"))
        local = connection.rpartition(".")[2] == "local" or target in CONTROLLER_NAMES or "local_action" in keys
        serving = nodes.truth(nodes.text(variables.get("gopack_serve_modules")))
        return self._replace(
            collections=(*map(nodes.text, nodes.items(keys.get("collections"))), *self.collections),
            on_controller=local or (self.on_controller and not target),
            serving=self.serving if serving is None else serving,
            defaults=(*self.defaults, *nodes.items(keys.get("module_defaults"))),
        )


class Task(NamedTuple):
    place: Place
    scope: Scope
    module: str
    options: dict[str, Node]
    # The words of `module: WORDS` that are no option.
    free_form: str
    templated_options: bool


def keywords() -> set[str]:
    return ansible_internals.task_keywords() | OTHER_KEYWORDS


def parse(keys: dict[str, Node], place: Place, scope: Scope, known: set[str]) -> Task:
    """Raises ValueError with the reason if the keys are no task."""
    if action := keys.get("action") or keys.get("local_action"):
        options = nodes.mapping(action)
        module, *rest = ansible_internals.split_words(nodes.text(options.pop("module", action))) or [""]
        words = " ".join(rest)
        options.update(nodes.mapping(options.pop("args", None)))
    else:
        names = sorted(name for name in keys if name not in known and not name.startswith("with_"))
        if len(names) != 1:
            raise ValueError(f"a task must name one module, and this one names {', '.join(names) or 'none'}")
        module, options, words = names[0], nodes.mapping(keys[names[0]]), nodes.text(keys[names[0]])
    is_command = module.rpartition(".")[2] in ("command", "shell", "raw", "script")
    given = {} if is_command or not words else ansible_internals.split_options(words)
    free_form = given.pop("_raw_params", "")
    options = {**nodes.mapping(keys.get("args")), **{name: nodes.scalar(v) for name, v in given.items()}, **options}
    templated = any(map(nodes.is_template, [free_form, nodes.text(keys.get("args")), *options]))
    return Task(place, scope, module, options, free_form, templated)
