"""Runs the same tasks through Python and through gopack, and compares what they answer and what they leave."""

import pytest

# What Ansible adds on the controller, and advice, which each side words in its own way.
NOT_COMPARED = {"invocation", "warnings", "deprecations", "exception", "stdout_lines", "stderr_lines"}


class Twins:
    """`cases` names the tasks. The shell command `observe` prints the state after each; `reset` undoes all."""

    def __init__(self, lab, cases, observe, reset):
        tasks = []
        for name, task in cases.items():
            tasks.append({"name": name, "ignore_errors": True, **task})
            tasks.append({"name": f"after {name}", "ansible.builtin.raw": f"({observe}) 2>&1; true"})
        self.runs = {}
        for interpreter in ("python", "gopack"):
            lab.sh(reset)
            self.runs[interpreter] = lab.play(tasks, interpreter=interpreter)

    def ours(self, name):
        return self.runs["gopack"][name]

    def state(self, name, interpreter="gopack"):
        return self.runs[interpreter][f"after {name}"]["stdout"]

    def compare(self, name, ignore=(), on_failure=()):
        """Asserts the same state and the same result. Of a failure, only the keys in `on_failure` count."""
        theirs, ours = self.runs["python"][name], self.ours(name)
        if ours["failed"] != theirs["failed"]:
            pytest.fail(f"only one failed\nPython: {theirs}\ngopack: {ours}")
        keys = {"changed", *on_failure} if ours["failed"] else {*theirs, *ours} - NOT_COMPARED
        keys = {key for key in keys if not key.startswith("_")} - set(ignore)
        pairs = {key: (ours.get(key, "absent"), theirs.get(key, "absent")) for key in keys}
        different = {key: pair for key, pair in pairs.items() if pair[0] != pair[1]}
        assert not different, f"gopack's and Python's differ: {different}"
        assert self.state(name) == self.state(name, "python")
