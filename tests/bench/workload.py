"""What a file in rows/ describes. Such a file has a list WORKLOADS, or a dict MEASURES, or both.

MEASURES maps a key to a function that takes the lab, and returns rows of a name and a result.
"""

import os
from dataclasses import dataclass, field

from .sides import USUAL_SIDES

COUNT = 30
ROUNDS = int(os.environ.get("ROUNDS", "3"))


@dataclass
class Workload:
    """The first task can repair what `disturb` breaks, which shows that a side really does the work."""

    key: str
    name: str
    tasks: list
    # These five are shell commands for the host.
    disturb: str
    repaired: str
    setup: str = "true"
    teardown: str = "true"
    before_each: str = "true"
    sides: tuple = USUAL_SIDES
    # How many tasks report a change in a timed run.
    changes: int = 0
    facts: bool = False
    play_vars: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)

    def variables(self, side):
        return dict(self.play_vars)

    def tasks_of(self, side):
        return self.tasks

    def prepare(self, lab):
        lab.sh(self.teardown, check=False)
        lab.sh(self.setup)
