"""One borrowed channel to a resident process. connection/resident is the other end, and describes the frames."""

from __future__ import annotations

import contextlib
import json
import os
import re
import socket
import struct
import time
from typing import IO, Any, Callable
from zlib import crc32

from ansible.errors import AnsibleConnectionFailure

HEADER = struct.Struct(">cIII")
MAX_PAYLOAD = 1 << 20
CHUNK = 1 << 18
# How long the rest of a frame may take to arrive.
STALL_SECONDS = 120
# A task that has not used its channel for this long drops it, since the broker would take it for a fresh one.
KEEP_SECONDS = 30
SOCKET_NAME = "gopack.socket"
# A line of a task's error output that internal/module/progress.go has written.
PROGRESS = rb"(?m)^gopack-progress (.*)\n"


class RefusalError(Exception):
    """There can be no resident process for this task. The text says why."""


def frame(kind: bytes, payload: bytes) -> bytes:
    start = HEADER.pack(kind, len(payload), crc32(payload), 0)[:-4]
    return start + crc32(start).to_bytes(4, "big") + payload


class Channel:
    def __init__(self, link: socket.socket) -> None:
        self.link = link
        # What has arrived and is not read yet.
        self.arrived = bytearray()
        self.show_progress: Callable[[str], None] = lambda _: None

    def receive(self, timeout: float | None) -> tuple[bytes, bytes]:
        """The next frame's kind and payload. The timeout is for its first byte."""
        self._await(1, timeout)
        self._await(HEADER.size, STALL_SECONDS)
        kind, size, payload_sum, header_sum = HEADER.unpack_from(self.arrived)
        if crc32(self.arrived[: HEADER.size - 4]) != header_sum:
            raise OSError(f"a frame is damaged, or something else wrote to the channel: {bytes(self.arrived[:60])!r}")
        if size > MAX_PAYLOAD:
            raise OSError(f"a frame of {size} bytes is over the limit of {MAX_PAYLOAD}")
        self._await(HEADER.size + size, STALL_SECONDS)
        payload = bytes(self.arrived[HEADER.size : HEADER.size + size])
        del self.arrived[: HEADER.size + size]
        if crc32(payload) != payload_sum:
            raise OSError("a frame is damaged")
        return kind, payload

    def _await(self, size: int, timeout: float | None) -> None:
        self.link.settimeout(timeout)
        while len(self.arrived) < size:
            more = self.link.recv(CHUNK)
            if not more:
                raise OSError("a frame is cut short" if self.arrived else "the link was cut")
            self.arrived += more

    def request(self, steps: list[dict[str, Any]], data: list[IO[bytes]], quiet: bool, timeout: float | None) -> Any:
        """Sends the steps and their data. Returns the result, with the task's `stdout` and `stderr`."""
        try:
            self.link.settimeout(None)
            # Small frames are sent together, since each write wakes every program on the way.
            unsent = frame(b"Q", json.dumps({"steps": steps, "quiet": quiet}).encode())
            for source, left in zip(data, (step["size"] for step in steps if "size" in step)):
                source.seek(0)
                while left:
                    chunk = source.read(min(left, CHUNK))
                    if not chunk:
                        raise OSError("a file became shorter while it was sent")
                    unsent += frame(b"D", chunk)
                    left -= len(chunk)
                    if len(unsent) > CHUNK:
                        self.link.sendall(unsent)
                        unsent = b""
            self.link.sendall(unsent)
            return {} if quiet else self._result(timeout)
        except (OSError, ValueError) as error:
            raise AnsibleConnectionFailure(
                f"lost the channel to gopack on the host: {error}. The task may have begun, so it is not sent again."
            ) from None

    def _result(self, timeout: float | None) -> Any:
        output: dict[bytes, list[bytes]] = {b"O": [], b"E": []}
        while True:
            kind, payload = self.receive(timeout)
            if kind == b"R":
                result = json.loads(payload)
                if not isinstance(result, dict) or not isinstance(result.get("status"), int):
                    raise OSError("a result has no exit status")
                if "fatal" in result:
                    raise OSError(result["fatal"])
                return {**result, "stdout": b"".join(output[b"O"]), "stderr": b"".join(output[b"E"])}
            if kind not in output:
                raise OSError(f"a frame is of the unknown kind {kind!r}")
            if kind == b"E":
                for line in re.findall(PROGRESS, payload):
                    self.show_progress("".join(filter(str.isprintable, line.decode(errors="replace"))))
                payload = re.sub(PROGRESS, b"", payload)
            output[kind].append(payload)


class BrokerClient(socket.socket):
    """A connection to the run's broker. Closing it ends the channel that was borrowed and not given back."""

    def __init__(self, folder: str, start: bool = True) -> None:
        super().__init__(socket.AF_UNIX)
        self.broker_is_new = start and not has_broker(folder)
        if self.broker_is_new:
            from .opening import start_broker

            start_broker(folder)
        at_short_path(self.connect, folder, SOCKET_NAME)

    def ask(self, do: str, links: tuple[socket.socket, ...] = (), /, **request: Any) -> tuple[Any, list[socket.socket]]:
        socket.send_fds(self, [json.dumps({"do": do, **request}).encode()], [link.fileno() for link in links])
        answer, descriptors, _, _ = socket.recv_fds(self, 1 << 16, 16)
        if not answer:
            raise AnsibleConnectionFailure("the process that holds gopack's channels on the controller has ended")
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return json.loads(answer), [socket.socket(fileno=descriptor) for descriptor in descriptors]

    def give_back(self) -> None:
        """A client's last message. It needs no answer, since the broker reads it before any of a later client's."""
        self.sendall(b'{"do": "give_back"}')


class Loan:
    """A borrowed channel. An error in its `with` block ends it. Otherwise it is kept for the rest of the task."""

    # It belongs to the task's process, because Ansible may make a new connection for each item of a loop.
    kept: Loan | None = None

    def __init__(self, purpose: dict[str, Any], broker: BrokerClient, channel: Channel, greeting: Any) -> None:
        self.purpose, self.broker, self.channel, self.greeting = purpose, broker, channel, greeting
        self._used = time.monotonic()

    def __enter__(self) -> Loan:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            self._close()
        else:
            Loan.kept, self._used = self, time.monotonic()

    @staticmethod
    def take(purpose: dict[str, Any] | None) -> Loan | None:
        """Returns the kept loan if it was asked for in the same words. Any other goes back to the broker."""
        loan, Loan.kept = Loan.kept, None
        if loan is None:
            return None
        if loan._is_sound():
            if loan.purpose == purpose:
                return loan
            with contextlib.suppress(OSError):
                loan.broker.give_back()
        loan._close()
        return None

    def _is_sound(self) -> bool:
        """An idle channel has nothing to say, so anything to read means that it has ended."""
        self.channel.link.settimeout(None)
        try:
            self.channel.link.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return isinstance(error, BlockingIOError) and time.monotonic() - self._used < KEEP_SECONDS
        return False

    def _close(self) -> None:
        self.channel.link.close()
        self.broker.close()


def give_back() -> None:
    """Returns the channel that this task has kept, if there is one."""
    Loan.take(None)


def has_broker(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, SOCKET_NAME))


def at_short_path(use: Any, folder: str, name: str) -> None:
    """Binds or connects a socket from within its folder, since its path may have only about 100 bytes."""
    former = os.getcwd()
    os.chdir(folder)
    try:
        use(name)
    finally:
        os.chdir(former)


def await_end(link: socket.socket) -> None:
    with link, contextlib.suppress(OSError):
        link.settimeout(5)
        while link.recv(CHUNK):
            pass
