"""The bootstrap role's only step on a host. It puts the current binary under a prefix, and needs only a shell."""

from __future__ import annotations

import os
import re
from typing import Any

from ansible.errors import AnsibleError

from ..plugin_utils import binaries
from ..plugin_utils.host_action import HostAction
from ..plugin_utils.launcher import identify_machine
from ..plugin_utils.scripts import Output, script

# Ansible puts the interpreter's path, unquoted, in command lines and after `#!`.
PLAIN_PATH = r"~?/[\w./+@-]*"


class ObstacleError(AnsibleError):  # type: ignore[misc]
    """This prefix cannot be used, though another might."""


class ActionModule(HostAction):
    """Returns `interpreter`, the binary's path, or `obstacle`, which makes the role try its next prefix.

    The arguments are `prefix` and, on the last try, `instead_of`, which says why the other prefixes failed.
    A task that gives no `prefix` has no other to try, so an obstacle fails it.
    """

    def perform(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        arguments = self.task_arguments()
        prefix = str(arguments.get("prefix") or self.host_variable("gopack_prefix", task_vars) or "/opt/gopack")
        instead_of = arguments.get("instead_of")
        if not re.fullmatch(PLAIN_PATH, prefix):
            raise AnsibleError(f"gopack_prefix must be an absolute path with no spaces or quotes, not '{prefix}'")
        if not self.has_posix_shell():
            return {"changed": False, "skipped": True, "msg": "the host is not Linux"}
        try:
            result = self._ensure(
                prefix.rstrip("/"), {"python": self._fallback_python(task_vars), "policy": self._policy(task_vars)}
            )
        except ObstacleError as error:
            if instead_of:
                raise AnsibleError(
                    f"found no place for the interpreter; tried {instead_of}; and {prefix}: {error.message}. "
                    "Set gopack_prefix to a folder that root can write and all can run from."
                ) from None
            if "prefix" not in arguments:
                raise AnsibleError(
                    f"cannot install the interpreter under {prefix}: {error.message}. Use become, or give `prefix`."
                ) from None
            return {"changed": False, "obstacle": error.message}
        if instead_of and result["changed"]:
            result["warnings"] = [
                f"gopack went to {result['interpreter']}, where other users may be unable to run it ({instead_of})"
            ]
        return result

    def _fallback_python(self, task_vars: dict[str, Any]) -> str:
        """The interpreter to fall back to: a command line, nothing for discovery, or `keep` if gopack is it already."""
        python = self.configured_python(task_vars)
        if python.startswith("auto"):
            return ""
        return "keep" if os.path.basename(python) == "gopack" else python

    def _policy(self, task_vars: dict[str, Any]) -> str:
        """gopack_fallback, or nothing for the default."""
        policy = self.host_variable("gopack_fallback", task_vars) or "allow"
        if policy not in ("allow", "warn", "never"):
            raise AnsibleError(f"gopack_fallback must be allow, warn or never, not '{policy}'")
        return "" if policy == "allow" else policy

    def _ensure(self, prefix: str, records: dict[str, str]) -> dict[str, Any]:
        """records holds what is kept in files beside the binary."""
        found = self._inspect(prefix, records)
        machine, path = found.reports("machine")[0], found.reports("binary")[0]
        if not machine.startswith("Linux "):
            return {"changed": False, "skipped": True, "msg": f"the host is {machine}, not Linux"}
        current = found.reports("current")
        if len(current) == 2:
            return {"changed": False, "interpreter": path}
        binary = binaries.for_platform(binaries.platform_of(machine))
        if not prefix.startswith("~") and found.reports("user") != ["0"]:
            raise ObstacleError("not root")
        if not re.fullmatch(PLAIN_PATH, path):
            raise ObstacleError(f"Ansible cannot run an interpreter whose path is '{path}'")
        self._install(os.path.dirname(path), None if "binary" in current else binary, records)
        return {"changed": True, "interpreter": path}

    def _inspect(self, prefix: str, records: dict[str, str]) -> Output:
        command = identify_machine() + script("places") + script("interpreter_find", prefix=prefix, **records)
        becoming = self.become_method() is not None
        try:
            output = self.run_on_host(command + ":", b"")
        except AnsibleError as error:
            # The role uses become only on a host that it has just reached. So the cause is the password or sudo rights.
            if becoming:
                raise ObstacleError(f"cannot become root: {error.message}") from None
            raise
        if output.reports("binary"):
            return output
        printed = (output.stderr + output.stdout).strip()
        if becoming:
            raise ObstacleError(f"cannot become root: {printed}")
        raise AnsibleError(f"the bootstrap needs a POSIX shell on the host, which answered: {printed}")

    def _install(self, folder: str, binary: binaries.Binary | None, records: dict[str, str]) -> None:
        content, variables = b"", {"folder": folder, "digest": "", **records}
        if binary:
            with open(binary.path, "rb") as source:
                content = source.read()
            variables.update(digest=binary.digest, size=str(binary.size))
        output = self.run_on_host(script("places") + script("interpreter_install", **variables) + ":", content)
        if not output.reports("installed"):
            reasons = [*output.reports("refused"), output.stderr.strip()]
            raise ObstacleError(": ".join(filter(None, reasons)) or output.stdout.strip())
