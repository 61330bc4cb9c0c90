"""Writes each task's result as a line of JSON to the file in GOPACK_TEST_RECORD."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "record"

    def record(self, outcome, **flags):
        # ansible-core 2.19 made these public.
        result, task, host = (
            getattr(outcome, n, None) or getattr(outcome, f"_{n}") for n in ("result", "task", "host")
        )
        entry = {"changed": False, "failed": False, **result, **flags, "_task": task.get_name(), "_host": host.name}
        if "gopack_fell_back" in entry:
            entry["_path"] = task.get_path()
        with open(os.environ["GOPACK_TEST_RECORD"], "a", encoding="utf-8") as record:
            print(json.dumps(entry, default=str), file=record)

    def v2_runner_on_ok(self, result):
        self.record(result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.record(result, failed=True)

    def v2_runner_on_skipped(self, result):
        self.record(result, skipped=True)

    def v2_runner_on_unreachable(self, result):
        self.record(result, unreachable=True)
