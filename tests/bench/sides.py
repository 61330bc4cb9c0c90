"""The ways of running one playbook that the benchmark compares."""

import re
import time
from dataclasses import dataclass

from harness.lab import PEER_PYTHON
from harness.tools import NEWEST, TOOLS

# The newest core on which the newest Mitogen runs.
CORE = "2.20"
MITOGEN_HOME = TOOLS / f"ansible-{NEWEST}/lib"
ENVIRONMENTS = {
    "connection": {"ANSIBLE_TRANSPORT": "gopack.core.ssh"},
    "mitogen": {
        "ANSIBLE_STRATEGY": "mitogen_linear",
        # Mitogen does not take this from the inventory's SSH options, as the other sides do.
        "ANSIBLE_HOST_KEY_CHECKING": "False",
        "ANSIBLE_STRATEGY_PLUGINS": str(MITOGEN_HOME / "ansible_mitogen/plugins/strategy"),
    },
}
PYTHONS = {
    "python": PEER_PYTHON,
    # Mitogen restarts Python under another name, by which it cannot find its library.
    "mitogen": f"/usr/bin/env PYTHONHOME=/opt/peer/usr {PEER_PYTHON}",
}


@dataclass(frozen=True)
class Side:
    name: str
    entry: str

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
        if self.entry in PYTHONS:
            variables["ansible_python_interpreter"] = PYTHONS[self.entry]
        facts = workload.facts and self.entry != "floor"
        play = {"hosts": hosts, "gather_facts": facts, "vars": variables, "tasks": list(map(self.spell, tasks))}
        playbooks = [lab.write_playbook([play])]
        if self.entry == "interpreter":
            playbooks = ["gopack.core.bootstrap", *playbooks, "--limit", hosts]
        env = {**lab.ansible_env(CORE), **ENVIRONMENTS.get(self.entry, {}), **workload.env}
        began = time.perf_counter()
        ran = lab.controller(["ansible-playbook", *playbooks, *arguments], env, text=True)
        seconds = time.perf_counter() - began
        assert ran.returncode == 0, f"{workload.name}, {self.name}:\n{ran.stdout[-3000:]}{ran.stderr[-3000:]}"
        recap = ran.stdout.rsplit("PLAY RECAP", 1)[1]
        return seconds, [(int(ok), int(changed)) for ok, changed in re.findall(r"ok=(\d+) +changed=(\d+)", recap)]


FLOOR = Side("floor", "floor")
PIPELINED = Side("Python", "python")
MITOGEN = Side("Mitogen", "mitogen")
CONNECTION = Side("gopack", "connection")
SHIM = Side("shim", "shim")
INTERPRETER = Side("interpreter", "interpreter")
EVERY_SIDE = (FLOOR, PIPELINED, MITOGEN, CONNECTION, SHIM, INTERPRETER)
USUAL_SIDES = (PIPELINED, MITOGEN, CONNECTION)
