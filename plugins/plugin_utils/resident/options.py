"""The options that all of our connections share. They are not YAML, which would have to be parsed in every task."""

from __future__ import annotations

from typing import Any


def setting(name: str, description: str, **definition: Any) -> dict[str, Any]:
    sources = {
        "env": [{"name": f"GOPACK_{name.upper()}"}],
        "ini": [{"section": "gopack", "key": name}],
        "vars": [{"name": f"gopack_{name}"}],
    }
    return {name: {"description": description, **definition, **sources}}


OPTIONS = {
    **setting(
        "serve_modules",
        "With C(false), modules go to the host's Python, as over any other connection.",
        type="bool",
        default=True,
    ),
    **setting(
        "fallback",
        "What happens to a task that gopack does not serve. It goes to Python, with a warning too, or it fails.",
        type="str",
        choices=["allow", "warn", "never"],
        default="allow",
    ),
    **setting(
        "progress",
        "Whether a task that takes long says what it is doing, on standard error.",
        type="bool",
        default=True,
    ),
    "cache_dir": {
        "description": "Where to keep the gopack binary, if the usual places will not do.",
        "type": "str",
        "vars": [{"name": "gopack_cache_dir"}],
    },
}
