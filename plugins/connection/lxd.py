"""The connection to LXD instances."""

from __future__ import annotations

DOCUMENTATION = """
name: lxd
short_description: Run tasks in LXD instances
description:
  - Uses LXD's REST API, by socket, named remote or URL, and needs no lxc program. It reaches Incus too.
  - The container needs a POSIX shell, C(cat) and C(wc), and no Python or SSH server.
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.lxd
  - gopack.core.container
  - ansible.builtin.connection_pipelining
"""

from typing import Any

from ..plugin_utils.bytecode import ROUTER, load

load(*ROUTER, "binaries", "container")

from ..plugin_utils.container import ContainerConnection

SERVER_OPTIONS = ("remote", "url", "project", "config_dir", "server_cert", "client_cert", "client_key")


class Connection(ContainerConnection):
    transport = "gopack.core.lxd"
    default_user = "root"
    default_engine = "auto"

    def engine_request(self) -> dict[str, Any]:
        server = {name: self.get_option(name) for name in SERVER_OPTIONS}
        engine = self.get_option("engine") or self.default_engine
        return {"lxd": {**server, "engine": engine, "su": self.get_option("lxd_become_method")}}
