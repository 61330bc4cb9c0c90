"""Lets the bootstrap playbook see the group_vars and host_vars beside the user's own playbook."""

from __future__ import annotations

DOCUMENTATION = """
name: playbook_variables
short_description: The variables beside the user's playbook, for the bootstrap
description:
  - Ansible reads C(group_vars) and C(host_vars) beside the playbook that is running, which for the bootstrap is in this
    collection. This lookup finds those beside the first playbook file on the command line.
  - With no term, it returns the path of a file for C(vars_files) that defines them. The file holds only their names.
author: The gopack.core contributors
options:
  _terms:
    description: Names of variables whose values are wanted.
"""

import hashlib
import json
import os
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.ansible_internals import command_line_playbooks, run_folder, templated, variables_beside


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: Any = None, **_: Any) -> list[Any]:
        found = self._missed(variables)
        if terms:
            return [templated(self, found[name]) for name in terms]
        lookups = {name: f"{{{{ lookup('gopack.core.playbook_variables', '{name}') }}}}" for name in found}
        text = json.dumps(lookups).encode()
        # Ansible remembers a file by its path, so each content needs a path of its own.
        path = os.path.join(run_folder(), f"gopack-{hashlib.sha256(text).hexdigest()}.yml")
        with open(path, "wb") as file:
            file.write(text)
        return [path]

    def _missed(self, variables: Any) -> dict[str, Any]:
        """The variables that the host has under the user's playbook, and lacks or has otherwise under ours."""
        playbook = next(filter(os.path.isfile, command_line_playbooks()), None)
        if not playbook or "inventory_hostname" not in variables or "hostvars" not in variables:
            return {}
        ours = variables_beside(self, variables, None)
        theirs = variables_beside(self, variables, os.path.dirname(os.path.abspath(playbook)))
        return {
            name: item
            for name, item in theirs.items()
            if name.isidentifier() and name != "playbook_dir" and (name not in ours or ours[name] != item)
        }
