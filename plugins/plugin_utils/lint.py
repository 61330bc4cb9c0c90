"""Gives ansible-lint's `args` rule the argument specification of one of our modules."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

import yaml
from ansible.module_utils import basic


def check(action_name: str) -> None:
    """ansible-lint has put a checker of its own in the place of AnsibleModule.

    It reports only the first error, and drops one about a template. So values are checked here, and templates pass.
    Nothing is required, since ansible-lint does not see module_defaults.
    """
    documentation = import_module(action_name.replace(".action.", ".modules.")).DOCUMENTATION
    specification = {
        name: {"type": partial(checked, option), "aliases": option.get("aliases", [])}
        for name, option in yaml.safe_load(documentation)["options"].items()
    }
    basic.AnsibleModule(argument_spec=specification)


def checked(option: dict[str, Any], given: Any) -> Any:
    known = {
        spelling: suboption
        for name, suboption in option.get("suboptions", {}).items()
        for spelling in (name, *suboption.get("aliases", []))
    }
    choices = list(map(str, option.get("choices", [])))
    for item in given if isinstance(given, list) else [given]:
        if choices and isinstance(item, str) and not set(item) & set("{,") and item not in choices:
            raise ValueError(f"{item} is not one of {', '.join(choices)}")
        for name in item if known and isinstance(item, dict) else ():
            if name not in known:
                raise ValueError(f"there is no suboption {name}")
            checked(known[name], item[name])
    return given
