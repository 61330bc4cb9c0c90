"""The lab through one root shell that stays open. That costs a fraction of a new SSH session for each command."""

import os
import select
import subprocess

from .lab import ADDRESS, KEY, NAME, SSH_OPTIONS, Lab

# Each request is a command and its input, and each answer a status and two outputs. All end in NUL.
SERVER = r"""
while IFS= read -rd '' command && IFS= read -rd '' input; do
  printf %s "$input" >/run/shell.in
  (eval "$command") </run/shell.in >/run/shell.out 2>/run/shell.err
  printf '%s\0%s\0%s\0' $? "$(</run/shell.out)" "$(</run/shell.err)"
done 2>/dev/null
"""


class ShellLab(Lab):
    """Stands in for a Lab whose commands are root's, and whose input and output are text."""

    def __init__(self, lab):
        vars(self).update(vars(lab))
        self.shell = None

    def run(self, command, user="root", stdin=""):
        assert user == "root"
        if not self.shell:
            argv = ["ip", "netns", "exec", f"{NAME}-ctl", "ssh", "-i", KEY, *SSH_OPTIONS, f"root@{ADDRESS}", SERVER]
            self.shell = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.shell.stdin.write(f"{command}\0{stdin or ''}\0".encode())
        self.shell.stdin.flush()
        answer = b""
        while answer.count(b"\0") < 3:
            is_ready = select.select([self.shell.stdout], [], [], 900)[0]
            piece = os.read(self.shell.stdout.fileno(), 1 << 16) if is_ready else b""
            if not piece:
                self.close()
                raise AssertionError(f"the lab did not answer: {command}")
            answer += piece
        status, stdout, stderr, _ = answer.decode(errors="surrogateescape").split("\0")
        return subprocess.CompletedProcess(command, int(status), stdout, stderr)

    def close(self):
        """The next command opens a new shell."""
        if self.shell:
            self.shell.kill()
            self.shell.communicate()
        self.shell = None
