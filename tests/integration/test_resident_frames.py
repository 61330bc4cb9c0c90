"""The controller's side of a channel, and its reading of Ansible's commands, on damaged and random input."""

import importlib.util
import io
import json
import random
import shlex
import socket
import subprocess
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleConnectionFailure
from harness.tools import ROOT


def load(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / f"plugins/plugin_utils/resident/{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


channel, commands = load("channel"), load("commands")


def encode(*frames):
    return b"".join(channel.frame(kind, payload) for kind, payload in frames)


def answered_with(data):
    """The result of a request to a host that sends these bytes and then hangs up."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(data)
        theirs.shutdown(socket.SHUT_WR)
        return channel.Channel(ours).request([{"do": "run", "size": 1}], [io.BytesIO(b"x")], False, 10)


ANSWER = encode((b"O", b"out"), (b"E", b"err"), (b"O", b"put"), (b"R", b'{"status": 3}'))


def test_a_whole_answer():
    assert answered_with(ANSWER) == {"status": 3, "stdout": b"output", "stderr": b"err"}


def test_every_cut_and_every_flipped_bit_ends_the_channel():
    cut = [ANSWER[:length] for length in range(len(ANSWER))]
    number = int.from_bytes(ANSWER, "big")
    flipped = [(number ^ 1 << bit).to_bytes(len(ANSWER), "big") for bit in range(8 * len(ANSWER))]
    for data in cut + flipped:
        with pytest.raises(AnsibleConnectionFailure, match="damaged|cut"):
            answered_with(data)


def test_an_oversized_frame_is_refused_before_its_payload_arrives():
    start = channel.HEADER.pack(b"O", 1 << 31, 0, 0)[:-4]
    with pytest.raises(AnsibleConnectionFailure, match="over the limit"):
        answered_with(start + channel.crc32(start).to_bytes(4, "big"))


@pytest.mark.parametrize("payload", [b"", b"[]", b"7", b"{}", b'{"status": "x"}', b"\xff"])
def test_a_result_that_is_none_ends_the_channel(payload):
    with pytest.raises(AnsibleConnectionFailure):
        answered_with(encode((b"R", payload)))


def random_text(rng):
    pieces = ["'", '"', "\\", " ", "\n", "$HOME", "é", " -c ", "A=b", ";", "echo", "`", "#!", "sleep 0", "x"]
    return "".join(rng.choices(pieces, k=rng.randrange(1, 12)))


def test_commands_are_unwrapped_to_what_ansible_wrapped():
    rng = random.Random(1)
    for _ in range(3000):
        command, environment = random_text(rng), {"NAME": random_text(rng)}
        assert commands.without_shell(f"/bin/sh -c {shlex.quote(command + ' && sleep 0')}") == command
        become = f"sudo -u root /bin/sh -c {shlex.quote('echo MARK ; ' + command)}"
        assert commands.without_become(become, "MARK") == command
        words = f"NAME={shlex.quote(environment['NAME'])} /usr/bin/python3"
        assert commands.split_environment(words) == (environment, ["/usr/bin/python3"])
        assert commands.without_become(command, "MARK") is None


def test_a_wrapper_keeps_its_arguments_whatever_they_hold():
    rng = random.Random(2)
    for _ in range(3000):
        params = json.dumps({"text": random_text(rng) + "\nzip_data='"})
        start = f"#!/usr/bin/python3\n_ANSIBALLZ_WRAPPER = True\nparams={params!r},\n".encode()
        wrapper = start + b"zip_data='AAAA',\n)"
        assert commands.interpreter_of(wrapper) == "/usr/bin/python3"
        assert commands.without_code(wrapper) == start + b")"
        assert commands.interpreter_of(random_text(rng).encode()) is None
        assert commands.interpreter_of(wrapper[: rng.randrange(40)]) is None


def test_only_a_folder_with_a_literal_path_is_held_back():
    def making(top, gap=""):
        folder = f'"` echo {top}/tmp-1 `"'
        return f'( umask 77 && mkdir -p "` echo {top} `"{gap}&& mkdir {folder} && echo tmp-1={folder} )'

    for gap in ("", " "):
        assert commands.folder_made_by(making("/é/.a", gap)) == ("/é/.a/tmp-1", "tmp-1=/é/.a/tmp-1\n")
    for other in (*map(making, ("~/a", "/$HOME", "/a b", "/*")), making("/a") + "; reboot", "true"):
        assert commands.folder_made_by(other) is None


def test_a_session_that_ended_before_its_first_write_gives_its_last_words(build, monkeypatch):
    monkeypatch.syspath_prepend(build.collections)
    opening = importlib.import_module("ansible_collections.gopack.core.plugins.plugin_utils.resident.opening")

    class Ended(subprocess.Popen):
        def __init__(self, *arguments, **named):
            super().__init__(*arguments, **named)
            self.wait()

    monkeypatch.setattr(subprocess, "Popen", Ended)
    ssh = ["sh", "-c", "echo no route >&2; exit 255"]
    transport = SimpleNamespace(shell_executable=lambda: "/bin/sh", session_command=lambda _: (ssh, b"first"))
    session = opening.Session(transport, None, "true")
    assert session.greeting() is None
    assert session.output() == (255, "", "no route\n")
