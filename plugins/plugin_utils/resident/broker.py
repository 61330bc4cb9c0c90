"""Keeps the channels open between tasks. One broker runs for each run of Ansible, as a program of its own.

Ansible forks a process for each task. Such a process connects to the broker, borrows a channel's file descriptor, and
uses it directly. Each message is one line of JSON. A channel that is not given back is closed, since its task was cut
off. When Ansible ends, however it ends, the broker closes all channels and exits.

usage: broker.py LISTENING_DESCRIPTOR SOCKET_PATH ANSIBLE_PID
"""

from __future__ import annotations

import contextlib
import json
import os
import resource
import selectors
import signal
import socket
import sys
import time
from typing import Any

# A router may forget an idle link. This is also how long Ansible keeps an idle ssh connection.
IDLE_SECONDS = 60
# How long the program behind a channel has to exit, once its input has ended.
EXIT_SECONDS = 5
POLL_SECONDS = 0.1


class Channel:
    def __init__(self, link: socket.socket, request: dict[str, Any]) -> None:
        self.link = link
        self.host, self.identity, self.pid = request["host"], request["identity"], request["pid"]
        self.greeting, self.transient = request["greeting"], request["transient"]
        # Set on a channel that is lent, if it must not be used again.
        self.expired = False
        self.deadline = 0.0


class Broker:
    def __init__(self, listener: socket.socket) -> None:
        self.selector = selectors.DefaultSelector()
        self.selector.register(listener, selectors.EVENT_READ, self.accept)
        self.idle: dict[socket.socket, Channel] = {}
        self.closing: dict[socket.socket, Channel] = {}
        # By the client that has borrowed it.
        self.lent: dict[socket.socket, Channel] = {}
        # For a host and an identity: why there can be no channel, and until when that is believed.
        self.refusals: dict[tuple[str, str], tuple[str, float]] = {}

    def step(self) -> None:
        for key, _ in self.selector.select(POLL_SECONDS):
            # An earlier event of this round may have changed what the socket is for.
            if self.selector.get_map().get(key.fd) is key:
                key.data(key.fileobj)
        now = time.monotonic()
        for channel in [channel for channel in self.idle.values() if channel.deadline < now]:
            self.close(channel)
        for channel in [channel for channel in self.closing.values() if channel.deadline < now]:
            with contextlib.suppress(OSError):
                os.kill(channel.pid, signal.SIGTERM)
            self.release(channel.link)

    def accept(self, listener: socket.socket) -> None:
        self.selector.register(listener.accept()[0], selectors.EVENT_READ, self.hear)

    def hear(self, client: socket.socket) -> None:
        try:
            # A client waits for each answer, so there is never more than one message.
            message, descriptors, _, _ = socket.recv_fds(client, 1 << 16, 1)
            request = json.loads(message)
            answer, links = getattr(self, "on_" + request["do"])(client, request, descriptors) or ({}, [])
            socket.send_fds(client, [json.dumps(answer).encode()], [link.fileno() for link in links])
        except (OSError, ValueError):
            self.release(client)
            if client in self.lent:
                self.close(self.lent.pop(client))

    def on_borrow(self, client: socket.socket, request: dict[str, Any], _: Any) -> Any:
        """Answers with a channel if one is free, followed by those that the client should see end before it goes on."""
        host, identity = request["host"], request["identity"]
        reason, until = self.refusals.get((host, identity), ("", 0))
        if until > time.monotonic():
            return {"refusal": reason}, []
        here = [channel for channel in self.idle.values() if channel.host == host]
        ending = [other for other in here if request["for_task"] and other.transient and other.identity != identity]
        for channel in ending:
            self.close(channel)
        links = [channel.link for channel in ending[:8]]
        for channel in reversed(here):
            if channel.identity == identity:
                self.selector.unregister(channel.link)
                self.lent[client] = self.idle.pop(channel.link)
                return {"greeting": channel.greeting}, [channel.link, *links]
        return {}, links

    def on_add(self, client: socket.socket, request: dict[str, Any], descriptors: list[int]) -> None:
        self.lent[client] = Channel(socket.socket(fileno=descriptors[0]), request)

    def on_give_back(self, client: socket.socket, *_: Any) -> None:
        channel = self.lent.pop(client)
        if channel.expired:
            self.close(channel)
            return
        channel.deadline = time.monotonic() + IDLE_SECONDS
        self.idle[channel.link] = channel
        # An idle channel has nothing to say, so anything to read means that it has ended.
        self.selector.register(channel.link, selectors.EVENT_READ, lambda _: self.close(channel))

    def on_refuse(self, _: socket.socket, request: dict[str, Any], __: Any) -> None:
        self.refusals[request["host"], request["identity"]] = (request["reason"], time.monotonic() + IDLE_SECONDS)

    def on_forget(self, _: socket.socket, request: dict[str, Any], __: Any) -> None:
        host = request["host"]
        self.refusals = {key: refusal for key, refusal in self.refusals.items() if key[0] != host}
        for channel in self.lent.values():
            channel.expired |= channel.host == host
        for channel in [channel for channel in self.idle.values() if channel.host == host]:
            self.close(channel)

    def close(self, channel: Channel) -> None:
        """Ends the channel's input. The resident process then exits, and so does the program that carries it."""
        if self.idle.pop(channel.link, None):
            self.selector.unregister(channel.link)
        with contextlib.suppress(OSError):
            channel.link.shutdown(socket.SHUT_WR)
        channel.deadline = time.monotonic() + EXIT_SECONDS
        self.closing[channel.link] = channel
        self.selector.register(channel.link, selectors.EVENT_READ, self.drain)

    def drain(self, link: socket.socket) -> None:
        try:
            if link.recv(1 << 16, socket.MSG_DONTWAIT):
                return
        except BlockingIOError:
            return
        except OSError:
            pass
        self.release(link)

    def release(self, link: socket.socket) -> None:
        self.closing.pop(link, None)
        self.selector.unregister(link)
        link.close()

    def finish(self) -> None:
        while self.idle or self.lent or self.closing:
            for channel in list(self.idle.values()):
                self.close(channel)
            for client in list(self.lent):
                self.release(client)
                self.close(self.lent.pop(client))
            self.step()


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True


def main(descriptor: str, path: str, ansible_pid: str) -> None:
    # Each open channel takes a descriptor. macOS refuses the hard limit, so a smaller one is asked for.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10240)), hard))
    broker = Broker(socket.socket(fileno=int(descriptor)))
    # Ansible removes the socket's folder when it ends well.
    while is_running(int(ansible_pid)) and os.path.exists(path):
        broker.step()
    with contextlib.suppress(OSError):
        os.remove(path)
    broker.finish()


if __name__ == "__main__":
    main(*sys.argv[1:])
