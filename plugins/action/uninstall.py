"""The action behind the playbook gopack.core.uninstall. It uses only the host's shell."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError

from ..plugin_utils.host_action import HostAction
from ..plugin_utils.scripts import script


class ActionModule(HostAction):
    """Returns `removed`, or `needs_root`. With `own_only`, a user who is not root removes their own files."""

    def perform(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        if not self.has_posix_shell():
            return {"changed": False, "removed": []}
        command = script(
            "uninstall",
            prefix=self.host_variable("gopack_prefix", task_vars) or "/opt/gopack",
            chosen=self.host_variable("gopack_cache_dir", task_vars) or "",
            check="yes" if self.in_check_mode() else "",
            own_only="yes" if self.task_arguments().get("own_only") else "",
        )
        output = self.run_on_host(command + ":", b"")
        if output.reports("needs"):
            return {"changed": False, "needs_root": True}
        if pending := sorted(set(output.reports("pending"))):
            raise AnsibleError(
                f"A change has begun and not ended: {'; '.join(pending)}. Nothing was removed, since its rollback "
                "needs these files. Run the task for that resource again, which finishes or undoes the change."
            )
        removed = sorted(set(output.reports("removed")))
        result = {"changed": bool(removed), "removed": removed}
        if output.reports("stuck") or not output.reports("done"):
            return {**result, "failed": True, "msg": f"cannot remove all of gopack: {output.stderr or output.stdout}"}
        return result
