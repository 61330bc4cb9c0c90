"""Ansible's ssh connection, with gopack's modules served by a process that stays on the host."""

from __future__ import annotations

DOCUMENTATION = """
name: ssh
short_description: Ansible's ssh connection, with modules served by gopack
description:
  - Takes every option of C(ansible.builtin.ssh), and those below.
  - The modules that gopack serves run in a process that stays on the host for the run, and need no Python there.
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.container.serving
"""

import shlex
from typing import Any

from ..doc_fragments.container import ModuleDocFragment
from ..plugin_utils.ansible_internals import RoutingConnection, builtin_ssh
from ..plugin_utils.resident.router import Router

Ssh: Any = builtin_ssh(__name__, ModuleDocFragment.SERVING)


# It keeps the transport's name, `ssh`, by which `synchronize` knows that rsync can reach the host.
class Connection(Ssh, RoutingConnection):  # type: ignore[misc]
    _router: Router | None = None

    def set_options(self, *arguments: Any, **named: Any) -> None:
        super().set_options(*arguments, **named)
        # The next item of a loop may be for another host or user.
        self._router = None

    def router(self) -> Router:
        self._router = self._router or Router(self)
        return self._router

    def serves_modules(self) -> bool:
        return self.router().serves()

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Any:
        return self.router().execute(cmd, in_data, sudoable) or super().exec_command(cmd, in_data, sudoable)

    def put_file(self, in_path: str, out_path: str) -> Any:
        return None if self.router().put(in_path, out_path) else super().put_file(in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> Any:
        self.router().flush()
        return super().fetch_file(in_path, out_path)

    def reset(self) -> None:
        self.router().forget()
        super().reset()

    def address(self) -> str:
        port = self.get_option("port")
        return self.ssh_address() + (f":{port}" if port not in (None, 22) else "")

    def login_settings(self) -> str:
        return repr([self.ssh_command(), self.ssh_password(), self.get_option("cache_dir")])

    def obstacle(self) -> str | None:
        if self.ssh_password() and not any(b"controlpersist" in word.lower() for word in self.ssh_command()):
            return "a login by password needs ControlMaster and ControlPersist in ssh_args"
        return None

    def log_in(self) -> None:
        super().exec_command("true", None, False)

    def session_command(self, command: str) -> tuple[list[Any], bytes]:
        # A terminal would alter the bytes, and the login shell need not be a POSIX one.
        arguments = ["-T", "-o", "BatchMode=yes", self.ssh_address(), f"/bin/sh -c {shlex.quote(command)}"]
        return self.ssh_command(*arguments), b""
