"""Ansible's ssh connection, with gopack's modules served by a process that stays on the host."""

from __future__ import annotations

DOCUMENTATION = """
name: ssh
short_description: Ansible's ssh connection, with modules served by gopack
description:
  - Takes every option of C(ansible.builtin.ssh), and those below.
  - The modules that gopack serves run in a process that stays on the host for the run, and need no Python there.
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.container.serving
"""

from ..plugin_utils.bytecode import ROUTER, load

plugin = load(*ROUTER, "resident.options", "ssh")
plugin.declare_options(__name__)


class Connection(plugin.SshConnection):  # type: ignore[misc,name-defined]
    """Ansible takes a plugin's type and name from the file in which its class stands."""
