#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: systemd
short_description: Start, stop, enable and mask systemd units
description:
  - Talks to systemd over D-Bus, with or without a dbus-daemon, and uses C(systemctl) where no manager runs, as in a chroot.
  - 'Started means running: the task waits for the job and then watches the unit. A failure carries the unit''s result, its exit status and its last journal lines.'
  - The order is C(daemon_reload), C(daemon_reexec), C(masked), C(enabled), C(state). A unit is disabled before it is masked.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Also answers to C(systemd_service).
  - Serves C(ansible.builtin.systemd_service), C(ansible.builtin.systemd) through gopack's connections and its interpreter.
  - Takes C(module_defaults) from C(group/gopack.core.systemd).
options:
  daemon_reexec:
    description: First make systemd execute itself again. This alone does not count as a change.
    type: bool
    default: false
    aliases:
      - daemon-reexec
  daemon_reload:
    description: First make systemd read its unit files again. This alone does not count as a change.
    type: bool
    default: false
    aliases:
      - daemon-reload
  enabled:
    description: Whether the unit starts at boot.
    type: bool
  force:
    description: Replace symbolic links that are in the way of enabling or masking.
    type: bool
  linger:
    description: 'With C(scope: user), turn lingering on, so that the user''s manager runs without a login, and wait for that manager. Where there is no polkit, the user needs C(sudo) with no password. C(false) leaves lingering as it is.'
    type: bool
    default: false
  masked:
    description: Whether the unit is masked, so that nothing can start it. It need not exist yet.
    type: bool
  name:
    description: One unit. With no suffix it is a C(.service). Patterns are refused.
    type: str
    aliases:
      - service
      - unit
  no_block:
    description: Queue the job, and neither wait for it nor watch the unit.
    type: bool
    default: false
  scope:
    description: 'Whose units are meant: the host''s, those of the user that the task runs as, or the unit files of all users. C(user) works under C(become_user) with no environment set. C(global) has no manager, so it cannot start or stop.'
    type: str
    default: system
    choices:
      - system
      - user
      - global
  settle_time:
    description: Seconds to watch the unit after a start, restart or reload. One that dies or enters a restart loop fails the task. C(0) turns this off, and is the default under an C(ansible.builtin) name. Under the Python module's name the default is C(0).
    type: float
    default: 0.3
  state:
    description: C(started) and C(stopped) act only when needed. C(restarted) and C(reloaded) always act, and start a unit that is not running.
    type: str
    choices:
      - reloaded
      - restarted
      - started
      - stopped
  timeout:
    description: Seconds to wait for a job. The failure names the step that is stuck, or the job that it waits behind. Unset, the task waits as long as systemd does.
    type: float
"""

EXAMPLES = r"""
- name: Run a service now and at boot
  gopack.core.systemd:
    name: nginx
    state: started
    enabled: true

- name: Restart after a unit file changed, and name the step if it hangs
  gopack.core.systemd:
    name: provision.service
    state: restarted
    daemon_reload: true
    timeout: 120

- name: Run a user's socket without a login
  become: true
  become_user: core
  gopack.core.systemd:
    name: podman.socket
    scope: user
    linger: true
    state: started
"""

RETURN = r"""
enabled:
  description: The value asked for.
  type: bool
  returned: '`enabled` is set'
exit_status:
  description: Its exit status, or minus the signal that ended it.
  type: int
  returned: a process of the unit ended
failed_unit:
  description: The unit at fault, which may be a dependency.
  type: str
  returned: a job failed
journal:
  description: The last journal lines of that run.
  type: list
  returned: a job failed
name:
  description: The name, as given.
  type: str
  returned: always
result:
  description: What happened, in systemd's word, such as C(exit-code) or C(timeout).
  type: str
  returned: a job failed
state:
  description: C(started) or C(stopped).
  type: str
  returned: '`state` is set'
status:
  description: The unit's properties before the task, as C(systemctl show) prints them. Empty where no manager runs.
  type: dict
  returned: always
status_after:
  description: The same after the task. In check mode it equals C(status).
  type: dict
  returned: always
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.systemd, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
