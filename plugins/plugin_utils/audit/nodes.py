"""Reads YAML as nodes. A node knows its line, and no tag or vault value has to be understood."""

from __future__ import annotations

import re
from typing import Any

import yaml

MAX_FILE_BYTES = 32 << 20
Node = Any


class UnreadableError(Exception):
    pass


def read(path: str) -> Node:
    """The file's document, or None if it is empty."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise UnreadableError(f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        if content.startswith(b"$ANSIBLE_VAULT"):
            raise UnreadableError("it is encrypted")
        return yaml.compose(content, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except OSError as error:
        raise UnreadableError(str(error.strerror)) from None
    except yaml.MarkedYAMLError as error:
        line = f" on line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UnreadableError(f"it is not valid YAML{line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UnreadableError(f"it is not valid YAML: {str(error).splitlines()[0]}") from None


def line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def is_list(node: Node) -> bool:
    return isinstance(node, yaml.SequenceNode)


def is_mapping(node: Node) -> bool:
    return isinstance(node, yaml.MappingNode)


def items(node: Node) -> list[Node]:
    """A list's items. Ansible takes a single value for a list of one."""
    return list(node.value) if is_list(node) else [node] if is_mapping(node) or text(node) else []


def mapping(node: Node) -> dict[str, Node]:
    """A mapping's entries, with those that `<<` merges in. Any other node has none."""
    found: dict[str, Node] = {}
    pending, seen = [node], set()
    while pending:
        current = pending.pop()
        if not is_mapping(current) or id(current) in seen:
            continue
        seen.add(id(current))
        for key, item in reversed(current.value):
            if text(key) == "<<":
                pending += reversed(items(item))
            else:
                found.setdefault(text(key), item)
    return found


def text(node: Node) -> str:
    """A scalar's text. It is empty for null, and for any other node."""
    return str(node.value) if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null") else ""


def scalar(value: str) -> Node:
    return yaml.ScalarNode("tag:yaml.org,2002:str", value)


def is_template(value: str) -> bool:
    return "{{" in value or "{%" in value


def may_be_omitted(node: Node) -> bool:
    return is_template(text(node)) and re.search(r"\bomit\b", text(node)) is not None


def truth(value: str) -> bool | None:
    words = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}
    return words.get(value.lower())
