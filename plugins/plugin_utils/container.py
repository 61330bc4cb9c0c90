"""The base of the container connections. It carries bytes to `gopack --connection`, which talks to the engine."""

from __future__ import annotations

import io
import json
import os
import shlex
from abc import abstractmethod
from typing import IO, TYPE_CHECKING, Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError, AnsibleFileNotFound
from ansible.utils.display import Display

from . import binaries
from .ansible_internals import StatelessConnection
from .resident.channel import give_back
from .resident.router import Router

if TYPE_CHECKING:
    from .ssh_host import SshHost

display = Display()

SSH_OPTIONS = ("ssh_host", "ssh_executable", "ssh_common_args", "ssh_extra_args", "private_key_file", "cache_dir")


class ContainerConnection(StatelessConnection):
    has_pipelining = True
    has_tty = False
    is_remote = False
    _router: Router | None = None

    @abstractmethod
    def engine_request(self) -> dict[str, Any]:
        """The engine's part of the request that connection/connection.go describes."""

    def command_timeout(self) -> float | None:
        """The seconds that a command may run, if there is a limit."""
        return None

    def set_options(self, *arguments: Any, **named: Any) -> None:
        super().set_options(*arguments, **named)
        # The next item of a loop may be for another container or user.
        self._router = None

    def router(self) -> Router:
        self._router = self._router or Router(self, self.command_timeout())
        return self._router

    def serves_modules(self) -> bool:
        return self.router().serves()

    def address(self) -> str:
        return str(self.get_option("remote_addr"))

    def login_settings(self) -> str:
        return repr([self.transport, self._header("", ""), [self.get_option(name) for name in SSH_OPTIONS]])

    def obstacle(self) -> str | None:
        return None

    def is_logged_in(self) -> bool:
        return False

    def log_in(self) -> None:
        self._run("true", io.BytesIO(), io.BytesIO())

    def session_command(self, command: str) -> tuple[list[Any], bytes]:
        host = self._ssh_host()
        argv = host.helper() if host else [binaries.for_controller().path, "--connection"]
        return argv, self._header(os.urandom(16).hex(), command, lasting=True)

    def close(self) -> None:
        give_back()
        super().close()

    def reset(self) -> None:
        self.router().forget()
        host = self._ssh_host()
        if host:
            host.disconnect()

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        display.vvv(f"EXEC {cmd}", host=self.get_option("remote_addr"))
        if isinstance(in_data, str):
            in_data = in_data.encode("utf-8", "surrogateescape")
        if answer := self.router().execute(cmd, in_data, sudoable):
            return answer
        become = self.become if sudoable and self.become and self.become.expect_prompt() else None
        stdout = io.BytesIO()
        status, stderr = self._run(cmd, io.BytesIO(in_data or b""), stdout, become)
        return status, stdout.getvalue(), stderr

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        display.vvv(f"PUT {in_path} TO {out_path}", host=self.get_option("remote_addr"))
        if not os.path.isfile(in_path):
            raise AnsibleFileNotFound(f"cannot send {in_path}: it is not a file")
        if self.router().put(in_path, out_path):
            return
        path, count = shlex.quote(out_path), io.BytesIO()
        with open(in_path, "rb") as source:
            # `cat` cannot tell a broken connection from the end of the input, so the bytes are counted.
            status, stderr = self._run(f"cat >{path} && wc -c <{path}", source, count)
            sent = source.tell()
        if status != 0:
            raise AnsibleError(f"cannot write {out_path} in the container: {stderr.decode(errors='replace').strip()}")
        if int(count.getvalue()) != sent:
            raise AnsibleConnectionFailure(f"only {int(count.getvalue())} of {sent} bytes reached {out_path}")

    def fetch_file(self, in_path: str, out_path: str) -> None:
        super().fetch_file(in_path, out_path)
        display.vvv(f"FETCH {in_path} TO {out_path}", host=self.get_option("remote_addr"))
        self.router().flush()
        pending = os.path.join(os.path.dirname(out_path), f".gopack-fetch-{os.urandom(8).hex()}")
        try:
            with open(pending, "xb") as sink:
                if os.path.exists(out_path):
                    os.chmod(pending, os.stat(out_path).st_mode & 0o777)
                status, stderr = self._run(f"cat <{shlex.quote(in_path)}", io.BytesIO(), sink)
            if status != 0:
                raise AnsibleError(f"cannot read {in_path} in the container: {stderr.decode(errors='replace').strip()}")
            os.replace(pending, out_path)
        finally:
            if os.path.exists(pending):
                os.remove(pending)

    def _header(self, marker: str, command: str, lasting: bool = False) -> bytes:
        request = {
            "marker": marker,
            "container": self.get_option("remote_addr"),
            "shell": self.get_option("executable"),
            "command": command,
            "user": self.get_option("remote_user"),
            "start_timeout": self.get_option("connect_timeout"),
            **self.engine_request(),
        }
        if lasting and self.command_timeout():
            # The limit is for each task, and not for the process that serves them all.
            request["podman"]["timeout"] = 0
        text = json.dumps(request, default=str).encode("ascii")
        return b"%08d%b" % (len(text), text)

    def _run(self, command: str, source: IO[bytes], sink: IO[bytes], become: Any = None) -> tuple[int, bytes]:
        from .exchange import Exchange

        marker = os.urandom(16).hex()
        header = self._header(marker, command)

        def attempt(argv: list[str]) -> Exchange:
            source.seek(0)
            exchange = Exchange(marker.encode("ascii"), source, sink, become)
            exchange.run(argv, header)
            return exchange

        host = self._ssh_host()
        if host is None:
            return attempt([binaries.for_controller().path, "--connection"]).outcome("gopack")
        exchange = attempt(host.helper())
        if b"gopack-miss " in exchange.stdout.preamble:
            host.install()
            exchange = attempt(host.helper())
        return exchange.outcome(f"ssh to {host.address}")

    def _ssh_host(self) -> SshHost | None:
        if not self.get_option("ssh_host"):
            return None
        # Ansible compiles a plugin's imports again for every task, so rare paths are imported late.
        from .ssh_host import SshHost

        return SshHost(self.get_option)


def environment(variables: dict[str, Any] | None) -> dict[str, str]:
    return {str(name): str(text) for name, text in (variables or {}).items()}
