"""The ways of running one playbook that the benchmark compares."""

import re
import time
from dataclasses import dataclass

from harness.lab import PEER_PYTHON

MITOGEN = {
    "ANSIBLE_STRATEGY": "mitogen_linear",
    # Mitogen does not take this from the inventory's SSH options, as the other sides do.
    "ANSIBLE_HOST_KEY_CHECKING": "False",
    "ANSIBLE_STRATEGY_PLUGINS": "/usr/lib/python3/dist-packages/ansible_mitogen/plugins/strategy",
}


@dataclass(frozen=True)
class Side:
    name: str
    entry: str  # floor, python, shim or interpreter
    core: str = "2.20"
    pipelining: bool = True
    mitogen: bool = False

    def spell(self, task):
        """A task, which is written with the Python module's full name, as this side runs it."""
        module = next(iter(task))
        if self.entry == "floor":
            return {"ansible.builtin.debug": {"msg": "", "verbosity": 0}}
        if self.entry == "shim":
            return {"gopack.core." + module.rsplit(".", 1)[1]: task[module]}
        return task

    def run(self, lab, workload, tasks, hosts="root", arguments=()):
        """Times one whole ansible-playbook run. Returns the seconds and each host's ok and changed counts."""
        variables = workload.variables(self)
        if self.mitogen:
            # Mitogen restarts Python under another name, by which it cannot find its library.
            variables["ansible_python_interpreter"] = f"/usr/bin/env PYTHONHOME=/opt/peer/usr {PEER_PYTHON}"
        elif self.entry == "python":
            variables["ansible_python_interpreter"] = PEER_PYTHON
        facts = workload.facts and self.entry != "floor"
        play = {"hosts": hosts, "gather_facts": facts, "vars": variables, "tasks": list(map(self.spell, tasks))}
        playbooks = [lab.write_playbook([play])]
        if self.entry == "interpreter":
            playbooks = ["gopack.core.bootstrap", *playbooks, "--limit", hosts]
        env = {**lab.ansible_env(self.core, self.pipelining), **(MITOGEN if self.mitogen else {}), **workload.env}
        began = time.perf_counter()
        ran = lab.controller(["ansible-playbook", *playbooks, *arguments], env, text=True)
        seconds = time.perf_counter() - began
        assert ran.returncode == 0, f"{workload.name}, {self.name}:\n{ran.stdout[-3000:]}{ran.stderr[-3000:]}"
        recap = ran.stdout.rsplit("PLAY RECAP", 1)[1]
        return seconds, [(int(ok), int(changed)) for ok, changed in re.findall(r"ok=(\d+) +changed=(\d+)", recap)]


FLOOR = Side("floor", "floor")
PYTHON = Side("Python", "python", pipelining=False)
PIPELINED = Side("Python pipelined", "python")
SHIM = Side("shim", "shim")
INTERPRETER = Side("interpreter", "interpreter")
MITOGEN_OLD = Side("Mitogen (2.14)", "python", core="2.14", mitogen=True)
SHIM_OLD = Side("shim (2.14)", "shim", core="2.14")
EVERY_SIDE = (FLOOR, PYTHON, PIPELINED, SHIM, INTERPRETER, MITOGEN_OLD, SHIM_OLD)
