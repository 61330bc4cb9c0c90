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
from .exchange import Exchange

if TYPE_CHECKING:
    from .ssh_host import SshHost

display = Display()


class ContainerConnection(StatelessConnection):
    has_pipelining = True
    has_tty = False

    @abstractmethod
    def engine_request(self) -> dict[str, Any]:
        """The engine's part of the request that connection/connection.go describes."""

    def reset(self) -> None:
        host = self._ssh_host()
        if host:
            host.disconnect()

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        super().exec_command(cmd, in_data=in_data, sudoable=sudoable)
        display.vvv(f"EXEC {cmd}", host=self.get_option("remote_addr"))
        if isinstance(in_data, str):
            in_data = in_data.encode("utf-8", "surrogateescape")
        become = self.become if sudoable and self.become and self.become.expect_prompt() else None
        stdout = io.BytesIO()
        status, stderr = self._run(cmd, io.BytesIO(in_data or b""), stdout, become)
        return status, stdout.getvalue(), stderr

    def put_file(self, in_path: str, out_path: str) -> None:
        super().put_file(in_path, out_path)
        display.vvv(f"PUT {in_path} TO {out_path}", host=self.get_option("remote_addr"))
        if not os.path.isfile(in_path):
            raise AnsibleFileNotFound(f"cannot send {in_path}: it is not a file")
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

    def _run(self, command: str, source: IO[bytes], sink: IO[bytes], become: Any = None) -> tuple[int, bytes]:
        marker = os.urandom(16).hex()
        request = {
            "marker": marker,
            "container": self.get_option("remote_addr"),
            "shell": self.get_option("executable"),
            "command": command,
            "user": self.get_option("remote_user"),
            "start_timeout": self.get_option("connect_timeout"),
            **self.engine_request(),
        }
        text = json.dumps(request, default=str).encode("ascii")
        header = b"%08d%b" % (len(text), text)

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
