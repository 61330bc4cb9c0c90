"""The one action behind every gopack.core module: it carries the task to the cached binary and the result back."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..plugin_utils.launcher import Launcher, Output

CONTROLLER_KEYS = ("add_host", "add_group")


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Not on the class: the constructor of ansible-core 2.14 would override it.
        self._supports_async = True
        task_vars = task_vars or {}
        result: dict[str, Any] = super().run(tmp, task_vars)
        arguments = dict(self._task.args)
        self._update_module_args(self._module_name(), arguments, task_vars)
        request = json.dumps(arguments, default=plain, skipkeys=True).encode("ascii")
        self._piping = self._can_pipe()
        try:
            launcher = Launcher(self._run, self._cache_dir(task_vars))
            output = self._call(launcher, request)
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise AnsibleActionFail(error.message) from None
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return {**result, **parse(output)}

    def _module_name(self) -> str:
        """Not the task's `resolved_action`, which some versions of ansible-core set to this plugin's name."""
        loader = self._shared_loader_obj.module_loader
        found = loader.find_plugin_with_context(self._task.action, collection_list=self._task.collections)
        return str(found.resolved_fqcn or self._task.action)

    def _call(self, launcher: Launcher, request: bytes) -> Output:
        environment = self._compute_environment_string()
        if not self._task.async_val:
            return launcher.call(["--task"], request, environment)
        folder = self._remote_expand_user(self.get_shell_option("async_dir", default="~/.ansible_async"))
        arguments = ["--async-task", f"j{int.from_bytes(os.urandom(5), 'big')}", str(self._task.async_val)]
        return launcher.call(arguments, request, f"{environment} ANSIBLE_ASYNC_DIR={shlex.quote(folder)}")

    def _cache_dir(self, task_vars: dict[str, Any]) -> str | None:
        host_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, task_vars)
        chosen = host_vars.get("gopack_cache_dir")
        return str(self._templar.template(chosen)) if chosen else None

    def _can_pipe(self) -> bool:
        """Pipes wherever that works, whatever the `pipelining` setting: it is off by default only for sudo's sake."""
        become = self._connection.become
        if become and become.name.rsplit(".", 1)[-1] != "sudo":
            return bool(self._is_pipelining_enabled("new"))
        return bool(self._connection.has_pipelining)

    def _run(self, command: str, stdin: bytes) -> Output:
        if self._piping and stdin:
            output = self._execute(command, stdin)
            if output.stdout.strip() or "must have a tty" not in output.stderr:
                return output
            self._piping = False
        return self._execute(f"{{ {command}; }} <{shlex.quote(self._stage(stdin) if stdin else '/dev/null')}", None)

    def _stage(self, content: bytes) -> str:
        """Puts content in a file on the host that only the task's user can read."""
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        path: str = self._connection._shell.join_path(folder, "input")
        self._transfer_data(path, content)
        self._fixup_perms2([folder, path], self._get_remote_user())
        return path

    def _execute(self, command: str, stdin: bytes | None) -> Output:
        # Unless the shell is named, Ansible appends a `sleep 0`, against a loss of output that needs a terminal.
        shell = self._play_context.executable if stdin else None
        ran = self._low_level_execute_command(command, in_data=stdin, executable=shell)
        return Output(ran["rc"], ran["stdout"], ran["stderr"])


def plain(thing: Any) -> Any:
    """JSON's form of what else YAML and templates produce: dates, bytes, sets and vaulted text."""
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
            result: dict[str, Any] = json.loads(line[line.index('{"') :])
        except ValueError:
            continue
        # Ansible obeys these keys in an action's result, so a host must not be able to set them.
        result = {
            key: item for key, item in result.items() if not key.startswith("_ansible_") and key not in CONTROLLER_KEYS
        }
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
