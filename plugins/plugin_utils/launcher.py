"""Runs the binary that is cached on a host, and installs it there if it is missing."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from ansible.errors import AnsibleError

from . import binaries
from .install import install
from .scripts import Output, Run, script


def identify_machine() -> str:
    """Shell that sets $machine, and the $digest and $size of our binary for it. If we have none, $digest is empty."""
    known = "".join(
        f"{'|'.join(map(shlex.quote, binaries.PLATFORMS[platform]))}) digest={binary.digest} size={binary.size};; "
        for platform, binary in binaries.available().items()
    )
    return f"machine=$(LC_ALL=C uname -sm); case ${{machine}} in {known}*) digest=;; esac; "


# These are read on import. That happens before Ansible forks, so they are read once for all tasks.
PLACES, FIND = script("places"), script("find")


class Launcher:
    """The binary on one host, in the cache of the user that `run` runs as."""

    def __init__(self, run: Run, cache_dir: str | None = None) -> None:
        if cache_dir and not cache_dir.startswith(("/", "~/")):
            raise AnsibleError(f"gopack_cache_dir must start with / or ~/, and it is '{cache_dir}'")
        self._run = run
        self._places = f"chosen={shlex.quote(cache_dir or '')}; {PLACES}"

    def call(self, arguments: Sequence[str], stdin: bytes = b"", environment: str = "") -> Output:
        """Runs the binary, in one exec when it is cached. `environment` is quoted NAME=value words."""
        action = f'{environment} "${{found}}" {shlex.join(arguments)}'
        output = self._with_binary(action, stdin)
        # A task always exits with 0 or 1. Any other status is a crash, which may mean that the file is damaged.
        if output.status not in (0, 1) and self._with_binary(script("discard") + ":", b"").reports("discarded"):
            output = self._with_binary(action, stdin)
        return output

    def command(self, arguments: Sequence[str]) -> str:
        """A shell command for a caller that streams. If it reports that the binary is missing, call `locate`."""
        return f'{{ {self._find()}}} </dev/null; exec "${{found}}" {shlex.join(arguments)}'

    def locate(self) -> str:
        """Installs the binary on the host if it is missing, and returns its path."""
        output = self.call(["--path"])
        if output.status != 0:
            raise AnsibleError(f"cannot run gopack on the host: {output.stderr or output.stdout}")
        return output.reports("path")[0]

    def install(self, machine: str, gzipped: bool = False) -> None:
        """Uploads the binary for the machine that a miss has named."""
        install(self._run, self._places, binaries.for_platform(binaries.platform_of(machine)), gzipped)

    def _with_binary(self, action: str, stdin: bytes) -> Output:
        output = self._run(self._find() + action, stdin)
        for machine in output.reports("miss"):
            self.install(machine)
            output = self._run(self._find() + action, stdin)
            if output.reports("miss"):
                raise AnsibleError("gopack was installed on the host but is not found there; set gopack_cache_dir")
        return output

    def _find(self) -> str:
        return identify_machine() + self._places + FIND
