"""Starts the broker, and resident processes. Few tasks need this, so it is imported late."""

from __future__ import annotations

import contextlib
import copy
import fcntl
import json
import multiprocessing
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleError

from ..launcher import Launcher
from ..scripts import Output
from .channel import CHUNK, SOCKET_NAME, BrokerClient, Channel, RefusalError, at_short_path

if TYPE_CHECKING:
    from .router import Identity
    from .transport import Transport

BANNER = b"\ngopack-resident 1\n"
# How long a login or a become method may be silent before the resident process greets us.
START_SECONDS = 60


class PassingRefusalError(RefusalError):
    """A refusal that another task may mend, so it is not remembered."""


def start_broker(folder: str) -> None:
    path = os.path.join(folder, SOCKET_NAME)
    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(path):
            return
        with socket.socket(socket.AF_UNIX) as listener:
            # The socket gets its name only once it listens, because other tasks connect without the lock.
            at_short_path(listener.bind, folder, f"{SOCKET_NAME}.{os.getpid()}")
            listener.listen(1024)
            os.rename(f"{path}.{os.getpid()}", path)
            ansible = multiprocessing.parent_process() or multiprocessing.current_process()
            program = os.path.join(os.path.dirname(__file__), "broker.py")
            argv = [sys.executable, "-I", "-S", program, str(listener.fileno()), path, str(ansible.pid)]
            null = subprocess.DEVNULL
            subprocess.Popen(
                argv,
                stdin=null,
                stdout=null,
                stderr=null,
                pass_fds=[listener.fileno()],
                start_new_session=True,
                cwd="/",
            )
    finally:
        os.close(lock)


class Session:
    """One shell command on the host, whose input and output are a socket of ours."""

    def __init__(self, transport: Transport, become: Any, command: str) -> None:
        # A login's last words may lack their line end.
        command = "echo; " + command
        if become:
            # The plugin remembers the command that it built last, and that must stay the task's.
            become = copy.copy(become)
            command = "exec 2>&1; echo; " + become.build_become_command(command, transport.shell_plugin())
            if not become.success or become.success not in command:
                raise RefusalError(f"the become method {become.name} does not say when it has let us in")
        if transport.shell_executable() != "/bin/sh":
            command = f"{transport.shell_executable()} -c {shlex.quote(command)}"
        argv, first_input = transport.session_command(command)
        link, theirs = socket.socketpair()
        self.channel = Channel(link)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self.process = subprocess.Popen(
                argv, stdin=theirs.fileno(), stdout=theirs.fileno(), stderr=self._errors, start_new_session=True
            )
        try:
            link.settimeout(START_SECONDS)
            self._write(first_input)
            if become:
                self._escalate(become)
        except BaseException:
            self.end()
            raise

    def _write(self, data: bytes) -> None:
        """The command may have ended already. The next read finds that out, and with it what the command said."""
        with contextlib.suppress(ConnectionError):
            self.channel.link.sendall(data)

    def _read_more(self) -> bool:
        try:
            more = self.channel.link.recv(CHUNK)
        except OSError:
            return False
        self.channel.arrived += more
        return bool(more)

    def _escalate(self, become: Any) -> None:
        arrived, answered = self.channel.arrived, False
        while self._read_more():
            text = bytes(arrived)
            if become.check_success(text):
                return
            prompted = become.check_password_prompt(text.rpartition(b"\n")[2])
            # Plain ssh would try the password once more, which counts towards locking the account.
            if answered and (prompted or become.check_incorrect_password(text)):
                raise AnsibleError(f"Incorrect {become.name} password")
            if prompted and not become.expect_prompt():
                break
            if prompted:
                password = str(become.get_option("become_pass")).encode("utf-8", "surrogateescape")
                self._write(password + b"\n")
                answered = True
                arrived.clear()
        said = self.output().stdout.strip() or "it gave no answer"
        refusal = RefusalError if re.search("tty|terminal", said) else PassingRefusalError
        raise refusal(f"{become.name} did not let us in without a terminal: {said[-300:]}")

    def greeting(self) -> Any:
        """What the resident process says first, or None if the command has ended without one."""
        while BANNER not in self.channel.arrived:
            if not self._read_more():
                return None
        del self.channel.arrived[: self.channel.arrived.index(BANNER) + len(BANNER)]
        return json.loads(self.channel.receive(START_SECONDS)[1])

    def run(self, stdin: bytes) -> Output:
        self.channel.link.settimeout(None)
        with contextlib.suppress(OSError):
            self.channel.link.sendall(stdin)
            self.channel.link.shutdown(socket.SHUT_WR)
        while self._read_more():
            pass
        return self.output()

    def output(self) -> Output:
        self._errors.seek(0)
        stdout, stderr = self.channel.arrived.decode(errors="replace"), self._errors.read().decode(errors="replace")
        return Output(self.end(), stdout, stderr)

    def end(self) -> int:
        self.channel.link.close()
        try:
            return self.process.wait(2)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()


def add_channel(
    broker: BrokerClient, transport: Transport, identity: Identity, names: dict[str, str]
) -> tuple[Channel, Any]:
    """Opens a channel and hands it to the broker, which counts it as lent to us. Returns it with its greeting."""
    try:
        session, greeting = open_channel(transport, identity.become)
    except RefusalError as refusal:
        if not isinstance(refusal, PassingRefusalError):
            broker.ask("refuse", reason=str(refusal)[:2000], **names)
        raise
    details = {"pid": session.process.pid, "greeting": greeting, "transient": identity.unprivileged}
    broker.ask("add", (session.channel.link,), **names, **details)
    return session.channel, greeting


def open_channel(transport: Transport, become: Any) -> tuple[Session, Any]:
    """Starts a resident process, and installs the binary first if need be. Returns its session and its greeting."""
    # An open login saves two round trips. A become needs more: it could not tell a dead link from a refusal.
    trusts_login = not become and transport.is_logged_in()
    if not trusts_login:
        transport.log_in()
    launcher = Launcher(
        lambda command, stdin: Session(transport, become, command).run(stdin), transport.get_option("cache_dir")
    )
    for last_try in (False, True):
        session = Session(transport, become, launcher.command(["--resident"]))
        try:
            if (greeting := session.greeting()) is not None:
                return session, greeting
        except BaseException:
            session.end()
            raise
        output = session.output()
        if not last_try:
            if trusts_login and not output.reports("miss"):
                transport.log_in()
            mend(launcher, output, transport.is_remote)
    raise RefusalError(f"gopack did not start: {(output.stderr + output.stdout).strip()[-300:]}")


def mend(launcher: Launcher, output: Output, is_remote: bool) -> None:
    """Installs a binary that is missing or damaged."""
    machine = "".join(output.reports("miss"))
    if machine and not machine.startswith("Linux "):
        raise RefusalError(f"the host is {machine}, not Linux")
    try:
        if machine:
            launcher.install(machine, gzipped=is_remote and "gzip" in output.reports("has"))
        else:
            launcher.locate()
    except AnsibleError as error:
        raise RefusalError(error.message) from None
