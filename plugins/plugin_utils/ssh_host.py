"""Runs `gopack --connection` on the host that `gopack_ssh_host` names, through the user's own ssh."""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import subprocess
from typing import Any, Callable

from ansible.errors import AnsibleConnectionFailure

from .launcher import Launcher
from .scripts import Output

SSH_FAILED = 255
ADDRESS = r"(?:(?P<user>\S+)@)?(?:\[(?P<ipv6>[^\]\s]+)\]|(?P<name>[^:\s@\[\]]+))(?::(?P<port>\d+))?"


def destination(address: str) -> list[str]:
    """ssh's arguments for `[user@]host[:port]`."""
    user, at, host = address.rpartition("@")
    bare_ipv6 = host.count(":") > 1 and "[" not in host
    parts = re.fullmatch(ADDRESS, f"{user}{at}[{host}]" if bare_ipv6 else address)
    if not parts or address.startswith("-") or host.startswith("-"):
        raise AnsibleConnectionFailure(f"gopack_ssh_host must be [user@]host[:port], and it is '{address}'")
    login = ["-l", parts["user"]] if parts["user"] else []
    port = ["-p", parts["port"]] if parts["port"] else []
    return [*login, *port, "--", parts["ipv6"] or parts["name"]]


class SshHost:
    def __init__(self, option: Callable[[str], Any]) -> None:
        self.address: str = option("ssh_host")
        self._launcher = Launcher(self._run, option("ssh_cache_dir"))
        self._destination = destination(self.address)
        # ssh keeps the first value that it is given, so the user's arguments come before ours.
        ssh = [option("ssh_executable")]
        for name in ("ssh_common_args", "ssh_extra_args"):
            try:
                ssh += shlex.split(option(name) or "")
            except ValueError as error:
                raise AnsibleConnectionFailure(f"cannot read ansible_{name}: {error}") from None
        if option("private_key_file"):
            ssh += ["-i", os.path.expanduser(option("private_key_file"))]
        if not option("host_key_checking"):
            ssh += ["-o", "StrictHostKeyChecking=no"]
        folder = os.path.expanduser(option("control_path_dir"))
        os.makedirs(folder, mode=0o700, exist_ok=True)
        name = hashlib.sha256(repr(ssh + self._destination).encode()).hexdigest()[:12]
        for setting in (
            "BatchMode=yes",
            f"ConnectTimeout={option('connect_timeout')}",
            "ServerAliveInterval=15",
            "ControlMaster=auto",
            "ControlPersist=60s",
            f'ControlPath="{folder.replace("%", "%%")}/gopack-{name}"',
        ):
            ssh += ["-o", setting]
        self._ssh = ssh

    def helper(self) -> list[str]:
        """The command that runs the cached binary there, or reports that it is missing."""
        return self._argv(self._launcher.command(["--connection"]))

    def call(self, arguments: list[str], stdin: bytes) -> Output:
        """Runs the binary there, and installs it first if it is missing."""
        return self._launcher.call(arguments, stdin)

    def install(self) -> None:
        self._launcher.locate()

    def disconnect(self) -> None:
        """Makes the next command log in again. Commands that are still running keep their connection."""
        subprocess.run([*self._ssh, "-O", "stop", *self._destination], input=b"", capture_output=True, check=False)

    def _argv(self, command: str) -> list[str]:
        # A terminal would alter the bytes, and the login shell need not be a POSIX one.
        return [*self._ssh, "-T", *self._destination, f"/bin/sh -c {shlex.quote(command)}"]

    def _run(self, command: str, stdin: bytes) -> Output:
        ran = subprocess.run(self._argv(command), input=stdin, capture_output=True, check=False)
        output = Output(ran.returncode, ran.stdout.decode(errors="replace"), ran.stderr.decode(errors="replace"))
        if output.status == SSH_FAILED:
            raise AnsibleConnectionFailure(f"ssh to {self.address} failed: {output.stderr.strip()}")
        return output
