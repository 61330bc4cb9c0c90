"""The action for every gopack.core module. It sends the task to the cached binary and returns the result."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Mapping
from typing import Any

from ..plugin_utils.ansible_internals import without_controller_keys
from ..plugin_utils.host_action import HostAction
from ..plugin_utils.launcher import Launcher
from ..plugin_utils.resident.commands import BINARY
from ..plugin_utils.scripts import Output


class ActionModule(HostAction):
    allows_async = True

    def perform(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        request = json.dumps(self.module_arguments(task_vars), default=plain, skipkeys=True).encode("ascii")
        arguments, environment = ["--task"], self.environment_words()
        if seconds := self.async_seconds():
            arguments = ["--async-task", f"j{int.from_bytes(os.urandom(5), 'big')}", str(seconds)]
            environment += f" ANSIBLE_ASYNC_DIR={shlex.quote(self.async_folder())}"
        if self.connection_serves_modules():
            return parse(Output(*self.execute(f"{environment} {BINARY} {shlex.join(arguments)}", request)))
        launcher = Launcher(self.run_on_host, self.host_variable("gopack_cache_dir", task_vars))
        return parse(launcher.call(arguments, request, environment))


def plain(thing: Any) -> Any:
    """Converts for JSON the other types that YAML and templates produce: dates, bytes, sets and vaulted text."""
    if isinstance(thing, Mapping):
        return dict(thing)
    if isinstance(thing, (set, frozenset)):
        return list(thing)
    if isinstance(thing, bytes):
        return thing.decode("utf-8", "surrogateescape")
    return thing.isoformat() if hasattr(thing, "isoformat") else str(thing)


def parse(output: Output) -> dict[str, Any]:
    """Finds the result among whatever else a login or a terminal printed."""
    for line in reversed(output.stdout.split("\n")):
        try:
            result = without_controller_keys(json.loads(line[line.index('{"') :]))
        except ValueError:
            continue
        for stream in ("stdout", "stderr"):
            if isinstance(result.get(stream), str):
                result.setdefault(f"{stream}_lines", result[stream].splitlines())
        return result
    reason = output.stderr.strip() or output.stdout.strip() or "it printed nothing"
    return {
        "failed": True,
        "msg": f"gopack gave no result (exit status {output.status}): {reason[-2000:]}",
        "rc": output.status,
        "module_stdout": output.stdout,
        "module_stderr": output.stderr,
    }
