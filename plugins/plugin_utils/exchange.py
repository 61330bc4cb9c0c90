"""One run of `gopack --connection`: streams its input and output, and answers a become prompt."""

from __future__ import annotations

import json
import os
import selectors
import subprocess
import time
from typing import IO, Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

CHUNK = 1 << 16
PROMPT_TIMEOUT = 60


class Stream:
    """One of the helper's output streams. Anything before the marker was printed by ssh or by a login script."""

    def __init__(self, marker: bytes) -> None:
        self._marker = marker
        self.begun = False
        self.preamble = b""
        self.text = bytearray()

    def add(self, data: bytes) -> None:
        if not self.begun:
            self.preamble, found, data = (self.preamble + data).partition(self._marker)
            self.begun = bool(found)
        self.text += data


class Exchange:
    def __init__(self, marker: bytes, source: IO[bytes], sink: IO[bytes], become: Any) -> None:
        self._marker, self._source, self._sink = marker, source, sink
        # While this is set, the command's input is not sent, because it would be read as the password.
        self._become = become
        self._answered = False
        self._unsent = b""
        self._exit_status = 0
        self.stdout, self.stderr = Stream(marker), Stream(marker)

    def run(self, argv: list[str], header: bytes) -> None:
        self._unsent = header
        pipe = subprocess.PIPE
        try:
            helper = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        except OSError as error:
            raise AnsibleConnectionFailure(f"cannot run {argv[0]}: {error.strerror}") from None
        with helper:
            try:
                self._transfer(helper)
            except BaseException:
                helper.kill()
                raise
        self._exit_status = helper.returncode
        self._sink.write(self.stdout.text)

    def outcome(self, program: str) -> tuple[int, bytes]:
        """The command's exit status and standard error."""
        stderr, found, trailer = bytes(self.stderr.text).rpartition(self._marker)
        if not found or self._exit_status != 0:
            printed = (self.stderr.preamble + self.stderr.text[-2000:]).decode(errors="replace").strip()
            when = "before the command finished" if self.stdout.begun else "before the command began"
            raise AnsibleConnectionFailure(f"{program} ended with status {self._exit_status} {when}. {printed}".strip())
        outcome = json.loads(trailer.partition(b"\n")[0])
        if "unreachable" in outcome:
            raise AnsibleConnectionFailure(outcome["unreachable"])
        return outcome["status"], stderr

    def _transfer(self, helper: subprocess.Popen[bytes]) -> None:
        stdin = helper.stdin
        assert stdin and helper.stdout and helper.stderr
        os.set_blocking(stdin.fileno(), False)
        deadline = None
        with selectors.PollSelector() as selector:
            selector.register(helper.stdout, selectors.EVENT_READ, self.stdout)
            selector.register(helper.stderr, selectors.EVENT_READ, self.stderr)
            while selector.get_map():
                if not stdin.closed and stdin not in selector.get_map() and (self._unsent or not self._become):
                    selector.register(stdin, selectors.EVENT_WRITE)
                exited = helper.poll() is not None
                ready = selector.select(0 if exited else 0.5)
                if exited and not ready:
                    return  # An ssh master process that keeps running may hold a pipe open.
                for key, _ in ready:
                    if key.data is None:
                        selector.unregister(stdin)
                        self._send(stdin)
                    elif data := os.read(key.fd, CHUNK):
                        key.data.add(data)
                    else:
                        selector.unregister(key.fileobj)
                if self._become and self.stdout.begun:
                    deadline = deadline or time.monotonic() + PROMPT_TIMEOUT
                    self._answer_prompt(overdue=time.monotonic() > deadline)
                if not self._become:
                    self._sink.write(self.stdout.text)
                    self.stdout.text.clear()

    def _send(self, stdin: IO[bytes]) -> None:
        self._unsent = self._unsent or self._source.read(CHUNK)
        if not self._unsent:
            stdin.close()
            return
        try:
            self._unsent = self._unsent[os.write(stdin.fileno(), self._unsent) :]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            stdin.close()  # A command need not read all of its input.

    def _answer_prompt(self, overdue: bool) -> None:
        become = self._become
        if become.check_success(bytes(self.stdout.text)):
            self._become = None
            return
        for stream in (self.stdout, self.stderr):
            text = bytes(stream.text)
            prompted = bool(text) and become.check_password_prompt(text)
            if self._answered and (prompted or become.check_incorrect_password(text)):
                raise AnsibleError(f"Incorrect {become.name} password")
            if prompted:
                self._unsent += str(become.get_option("become_pass")).encode("utf-8", "surrogateescape") + b"\n"
                self._answered = True
                stream.text.clear()
        if overdue:
            printed = (self.stdout.text + self.stderr.text).decode(errors="replace")
            raise AnsibleError(
                f"{become.name} neither asked for a password nor let us in, in {PROMPT_TIMEOUT} s: {printed}"
            )
