"""The base of our action plugins: it runs shell commands on the host and gives them their input."""

from __future__ import annotations

import shlex

from .ansible_internals import Action
from .scripts import Output


class HostAction(Action):
    _needs_terminal = False

    def run_on_host(self, command: str, stdin: bytes) -> Output:
        """Sends the input through a pipe where that works, and through a temporary file elsewhere."""
        if stdin and self._can_pipe():
            output = Output(*self.execute(command, stdin))
            if output.stdout.strip() or "must have a tty" not in output.stderr:
                return output
            self._needs_terminal = True
        source = self.upload(stdin) if stdin else "/dev/null"
        return Output(*self.execute(f"{{ {command}; }} <{shlex.quote(source)}", None))

    def _can_pipe(self) -> bool:
        """`pipelining` is off by default only because sudo may need a terminal. So we try a pipe, and sudo tells us."""
        if self._needs_terminal:
            return False
        if self.become_method() in (None, "sudo"):
            return self.connection_can_pipe()
        return self.pipelining_is_on()
