#!/usr/bin/python
# Generated from the Go registry by `make generate`. Do not edit.
# GNU General Public License v3.0 or later (see LICENSE)

from __future__ import annotations

DOCUMENTATION = r"""
module: systemd_unit
short_description: Install a systemd unit or a Quadlet from its content, and run it
description:
  - One task in place of a copy, a daemon-reload, a handler and an enable. systemd is reloaded only when a file changes, and the unit is restarted only if it runs.
  - If systemd cannot load the content, or the unit then fails to start, the old files and state are put back and the task fails with the reason. Keys that systemd ignores come back as warnings with their line.
author: The gopack.core maintainers
notes:
  - Needs no Python on the host.
  - Takes C(module_defaults) from C(group/gopack.core.systemd).
options:
  content:
    description: The file's text, written as given. Leave it out to add C(dropins) to a unit that is installed already.
    type: str
  dropins:
    description: The unit's drop-ins. One that this module wrote and that is no longer listed is removed; those of others stay.
    type: list
    elements: dict
    suboptions:
      content:
        description: The file's text, written as given.
        type: str
        required: true
      name:
        description: The file's name. C(.conf) is added if it is missing.
        type: str
        required: true
  enabled:
    description: Whether the unit starts at boot. For a Quadlet this must agree with its C([Install]) section, which alone decides.
    type: bool
  linger:
    description: 'With C(scope: user), turn lingering on, so that the user''s manager runs without a login, and wait for that manager. Where there is no polkit, the user needs C(sudo) with no password. C(false) leaves lingering as it is.'
    type: bool
    default: false
  name:
    description: The file's name, of any unit type; with no suffix it is a C(.service). A Quadlet's, such as C(web.container), goes to Quadlet's folder, and the task acts on the generated service.
    type: str
    required: true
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
    description: C(present) leaves the unit running or not, as it is. C(absent) removes the files that this module wrote, and first stops and disables the unit if its own file is among them. The others are as for C(systemd).
    type: str
    default: present
    choices:
      - absent
      - present
      - reloaded
      - restarted
      - started
      - stopped
  timeout:
    description: Seconds to wait for a job. The failure names the step that is stuck, or the job that it waits behind. Unset, the task waits as long as systemd does.
    type: float
"""

EXAMPLES = r"""
- name: Install a service and keep it running
  gopack.core.systemd_unit:
    name: web.service
    content: |
      [Service]
      ExecStart=/usr/bin/busybox httpd -f -p 8080

      [Install]
      WantedBy=multi-user.target
    state: started
    enabled: true

- name: Tune a packaged service
  gopack.core.systemd_unit:
    name: ssh.service
    dropins:
      - name: 50-files.conf
        content: |
          [Service]
          LimitNOFILE=8192

- name: Run a container through Quadlet
  gopack.core.systemd_unit:
    name: cache.container
    content: |
      [Container]
      Image=localhost/cache

      [Install]
      WantedBy=default.target
    state: started

- name: Remove the service
  gopack.core.systemd_unit:
    name: web.service
    state: absent
"""

RETURN = r"""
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
path:
  description: Where the file goes.
  type: str
  returned: success
result:
  description: What happened, in systemd's word, such as C(exit-code) or C(timeout).
  type: str
  returned: a job failed
status:
  description: The unit's properties before the task, as C(systemctl show) prints them. Empty where no manager runs.
  type: dict
  returned: always
status_after:
  description: The same after the task. In check mode it equals C(status).
  type: dict
  returned: always
unit:
  description: The unit's full name; for a Quadlet, the generated service's.
  type: str
  returned: success
"""

if __name__ == "__main__":
    import json

    MESSAGE = (
        "This file only documents gopack.core.systemd_unit, which runs through the collection's action plugin. "
        "Call it as a task by that name, with ansible-core 2.14 or later."
    )
    print(json.dumps({"failed": True, "msg": MESSAGE}))
    raise SystemExit(1)
