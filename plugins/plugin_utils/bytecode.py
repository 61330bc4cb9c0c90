"""Imports our files from cached bytecode. Ansible would compile them again in every task, for a quarter of its time."""

from __future__ import annotations

import os
import sys
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

# What every connection needs.
ROUTER = ("ansible_internals", "resident.channel", "resident.commands", "resident.router")


def load(*names: str) -> Any:
    """Imports files of this folder, such as `resident.router`, and returns the last. Name a file before its users."""
    # A __pycache__ folder within the collection would fail `ansible-galaxy collection verify`.
    cache = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "gopack-bytecode")
    for name in names:
        full_name = f"{__package__}.{name}"
        if full_name in sys.modules:
            continue
        spec: Any = spec_from_file_location(
            full_name, os.path.join(os.path.dirname(__file__), *name.split(".")) + ".py"
        )
        settings = sys.pycache_prefix, sys.dont_write_bytecode
        sys.pycache_prefix, sys.dont_write_bytecode = cache, False
        try:
            code = spec.loader.get_code(full_name)
        finally:
            sys.pycache_prefix, sys.dont_write_bytecode = settings
        module = module_from_spec(spec)
        exec(code, vars(module))
        sys.modules[full_name] = module
    return sys.modules[full_name]
