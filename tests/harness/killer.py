"""Kills the binary in the lab, as a lost connection or a crash would."""

import contextlib
import json
import re
import uuid

from .build import go_build

# The status that a shell gives for SIGKILL.
KILLED = 128 + 9


@contextlib.contextmanager
def step_killer(lab):
    """Gives a function that runs a command, kills it before the given step (0: never), and returns the step reached.

    The function's `path` is the killer's program on the host.
    """
    path = f"/srv/killer-{uuid.uuid4().hex[:8]}"
    go_build("./tests/killer", lab.scratch / "killer")
    lab.put(path, (lab.scratch / "killer").read_bytes(), mode="755")

    def run(step, command, stdin=""):
        # To a file, so that we do not wait for the programs that outlive the kill.
        lab.sh(f"timeout 300 {path} {step} {command} >/dev/null 2>{path}.report", stdin=stdin)
        report = lab.sh(f"cat {path}.report")
        return int(re.search(r"(?:killed before point|finished in) (\d+)", report)[1])

    run.path = path
    try:
        yield run
    finally:
        lab.sh(f"rm -f {path} {path}.report")


def kill_when(lab, module, args, condition):
    """Runs a task, and kills it as soon as the shell condition holds. The task must not end before that."""
    script = f"""exec 3<&0; {lab.binary} --task <&3 &
        while kill -0 $! && ! {{ {condition}; }} >/dev/null 2>&1; do sleep 0.1; done; kill -KILL $!; wait $!"""
    ran = lab.run(script, stdin=json.dumps({**args, "_ansible_module_name": module}))
    assert ran.returncode == KILLED, f"the task ended by itself: {ran.stdout}{ran.stderr}"


def kill_after_podman(lab, module, args, words):
    """Runs a task, and kills it when its first podman command with these words has ended."""
    folder = f"/srv/killer-{uuid.uuid4().hex[:8]}"
    script = f'#!/bin/sh\ncase "$*" in *"{words}"*) /usr/bin/podman "$@"; kill -KILL $PPID; exit;; esac\n'
    lab.put(f"{folder}/podman", script + 'exec /usr/bin/podman "$@"\n', mode="755")
    command = f"PATH={folder}:$PATH {lab.binary} --task; status=$?; rm -r {folder}; exit $status"
    ran = lab.run(command, stdin=json.dumps({**args, "_ansible_module_name": module}))
    assert ran.returncode == KILLED, f"the task ended by itself: {ran.stdout}{ran.stderr}"
