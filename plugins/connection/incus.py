"""The connection to Incus instances."""

from __future__ import annotations

DOCUMENTATION = """
name: incus
short_description: Run tasks in Incus instances
description:
  - Uses Incus's REST API, by socket, named remote or URL, and needs no incus program.
  - It is the same connection as C(gopack.core.lxd), but prefers Incus on a host that has both.
  - The container needs a POSIX shell, C(cat) and C(wc), and no Python or SSH server.
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.lxd
  - gopack.core.container
  - ansible.builtin.connection_pipelining
"""

from . import lxd


class Connection(lxd.Connection):
    transport = "gopack.core.incus"
    default_engine = "auto-incus"
