"""The code of the connection gopack.core.ssh."""

from __future__ import annotations

import shlex
import subprocess
from typing import Any

from .ansible_internals import RoutingConnection, builtin_ssh, declare_ssh_options, keeps_remote_files
from .resident.channel import give_back
from .resident.options import OPTIONS
from .resident.router import Router

Ssh: Any = builtin_ssh()


def declare_options(plugin_name: str) -> None:
    declare_ssh_options(plugin_name, OPTIONS)


# It keeps the transport's name, `ssh`, by which `synchronize` knows that rsync can reach the host.
class SshConnection(Ssh, RoutingConnection):  # type: ignore[misc]
    is_remote = True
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

    def is_pipelining_enabled(self, wrap_async: bool = False) -> bool:
        """Ansible asks this from version 2.19. Pipelining is off by default because of terminals, and we need none."""
        if self.serves_modules():
            return not wrap_async and not keeps_remote_files()
        return bool(super().is_pipelining_enabled(wrap_async))

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> Any:
        return self.router().execute(cmd, in_data, sudoable) or super().exec_command(cmd, in_data, sudoable)

    def put_file(self, in_path: str, out_path: str) -> Any:
        return None if self.router().put(in_path, out_path) else super().put_file(in_path, out_path)

    def fetch_file(self, in_path: str, out_path: str) -> Any:
        self.router().flush()
        return super().fetch_file(in_path, out_path)

    def close(self) -> None:
        give_back()
        super().close()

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

    def is_logged_in(self) -> bool:
        check = self.ssh_command("-O", "check", self.ssh_address())
        try:
            return subprocess.run(check, input=b"", capture_output=True, check=False).returncode == 0
        except OSError:
            # The plain connection words the error of an ssh that cannot be run.
            return False

    def log_in(self) -> None:
        super().exec_command("true", None, False)

    def session_command(self, command: str) -> tuple[list[Any], bytes]:
        # A terminal would alter the bytes, and the login shell need not be a POSIX one.
        arguments = ["-T", "-o", "BatchMode=yes", self.ssh_address(), f"/bin/sh -c {shlex.quote(command)}"]
        return self.ssh_command(*arguments), b""
