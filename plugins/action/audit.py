"""The action behind the playbook gopack.core.audit. It reads files on the controller, and touches no host."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from ..plugin_utils.ansible_internals import Action
from ..plugin_utils.audit import nodes, report
from ..plugin_utils.audit.judge import Judge
from ..plugin_utils.audit.walk import Walker


class ActionModule(Action):
    """The arguments are `path`, and optionally `json` and `fail`."""

    def perform(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        arguments = self.task_arguments()
        strictness = str(arguments.get("fail", False))
        if not arguments.get("path"):
            raise AnsibleError("Name a playbook, a role or a repository with -e gopack_audit=PATH")
        if strictness != "undecided" and nodes.truth(strictness) is None:
            raise AnsibleError(f"gopack_audit_fail must be true, false or undecided, not '{strictness}'")
        found = audit(os.path.abspath(os.path.expanduser(str(arguments["path"]))))
        if arguments.get("json"):
            write_json(os.path.expanduser(str(arguments["json"])), found)
        Display().display(report.text(found))
        in_doubt = found["undecided"] or found["unreadable"] or not found["tasks"]
        if strictness == "undecided":
            failed = found["need_python"] or in_doubt
        else:
            failed = nodes.truth(strictness) and found["need_python"]
        return {"changed": False, "failed": bool(failed), "msg": found["verdict"]}


def audit(path: str) -> dict[str, Any]:
    if not os.path.exists(path):
        raise AnsibleError(f"cannot audit {path}: there is no such file or folder")
    findings = report.Report(path if os.path.isdir(path) else os.path.dirname(path))
    judge = Judge(findings)
    for run in Walker(findings).runs(path):
        folders = frozenset(run.folders)
        for task in run.tasks:
            judge.judge(task, folders)
    return findings.data()


def write_json(path: str, found: dict[str, Any]) -> None:
    try:
        with open(path, "w", encoding="ascii") as file:
            file.write(json.dumps(found, indent=2) + "\n")
    except OSError as error:
        raise AnsibleError(f"cannot write the audit to {path}: {error.strerror}") from None
