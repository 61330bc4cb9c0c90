"""The shell scripts that run on a host, and how their answers are read."""

from __future__ import annotations

import os
import re
import shlex
from typing import Callable, NamedTuple


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def reports(self, word: str) -> list[str]:
        """The rest of each `gopack-WORD …` line, which is how the shell scripts answer."""
        prefix = f"gopack-{word} "
        return [line[len(prefix) :].strip() for line in self.stdout.split("\n") if line.startswith(prefix)]


# Runs a POSIX shell command on the host, with these bytes as its standard input.
Run = Callable[[str, bytes], Output]


def script(name: str, **variables: str) -> str:
    """One of the scripts in shell/, as a single line that first sets the variables."""
    with open(os.path.join(os.path.dirname(__file__), "shell", name + ".sh"), encoding="ascii") as source:
        # `sudo -i` passes a command through a login shell, which expands $name too early, but leaves ${name} alone.
        lines = [re.sub(r"\$([A-Za-z_]\w*|[\d$])", r"${\1}", line.strip()) for line in source]
    continued = ("{", " do", " then", "&&", "||", "|")
    return "".join(f"{key}={shlex.quote(text)}; " for key, text in variables.items()) + "".join(
        line + (" " if line == "else" or line.endswith(continued) else "; ")
        for line in lines
        if line and not line.startswith(("#", ': "${'))
    )
