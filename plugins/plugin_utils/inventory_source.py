"""One entry of the inventory plugin's `sources`: how to ask it for its instances, and how to connect to them."""

from __future__ import annotations

import json
import subprocess
from typing import Any

from ansible.errors import AnsibleError, AnsibleParserError

from . import binaries
from .scripts import Output
from .ssh_host import SshHost

# For each kind of engine: the keys that say where it is, and the connection's variable for each.
LXD_KEYS = ("engine", "remote", "url", "project", "config_dir", "server_cert", "client_cert", "client_key")
DOCKER_KEYS = "docker_host api_version tls validate_certs tls_hostname ca_path client_cert client_key"
ENGINE_VARIABLES = {
    "lxd": {key: f"ansible_lxd_{key}" for key in LXD_KEYS},
    "podman": {key: f"ansible_podman_{key}" for key in ("executable", "extra_args")},
    "docker": {key: f"ansible_docker_{key}" for key in DOCKER_KEYS.split()},
}
# These may also stand at the top of the file, for all sources.
SHARED_VARIABLES = {
    "connect_timeout": "gopack_connect_timeout",
    "ssh_host": "gopack_ssh_host",
    "ssh_cache_dir": "gopack_ssh_cache_dir",
    "ssh_executable": "ansible_ssh_executable",
    "ssh_common_args": "ansible_ssh_common_args",
    "ssh_extra_args": "ansible_ssh_extra_args",
    "private_key_file": "ansible_ssh_private_key_file",
    "host_key_checking": "ansible_ssh_host_key_checking",
    "control_path_dir": "ansible_control_path_dir",
}
KINDS = {"auto": "lxd", "lxd": "lxd", "incus": "lxd", "podman": "podman", "docker": "docker"}
OWN_KEYS = ("engine", "name", "prefix", "optional")
TYPES: dict[str, type] = {
    **dict.fromkeys(("optional", "tls", "validate_certs", "host_key_checking"), bool),
    "connect_timeout": int,
}


class Source:
    def __init__(self, given: Any, shared: dict[str, Any], defaults: dict[str, Any]) -> None:
        """`shared` is what the top of the file sets, and `defaults` what Ansible's configuration does."""
        if not isinstance(given, dict) or str(given.get("engine", "auto")) not in KINDS:
            raise AnsibleParserError(f"each of sources must be a mapping whose engine is one of {', '.join(KINDS)}")
        self.settings = {"engine": "auto", **shared, **{key: item for key, item in given.items() if item is not None}}
        self.kind = KINDS[self.settings["engine"]]
        self.defaults = defaults
        places = [self.settings.get(key) for key in ("ssh_host", "remote", "url", "docker_host")]
        self.name = str(
            self.settings.get("name") or " ".join(map(str, filter(None, places))) or self.settings["engine"]
        )
        known = dict.fromkeys([*OWN_KEYS, *ENGINE_VARIABLES[self.kind], *SHARED_VARIABLES])
        for key, item in self.settings.items():
            if key not in known:
                raise AnsibleParserError(f"the source {self.name} cannot have {key}; it takes {', '.join(known)}")
            if not isinstance(item, TYPES.get(key, str)):
                raise AnsibleParserError(f"{key} of the source {self.name} must be a {TYPES.get(key, str).__name__}")

    def option(self, name: str) -> Any:
        return self.settings.get(name, self.defaults.get(name))

    def identity(self) -> str:
        """Tells this source from any other in the cache."""
        return json.dumps([self.settings, self.option("ssh_host")], sort_keys=True)

    def ask(self) -> dict[str, Any]:
        """Returns the Listing that connection/inventory.go describes."""
        where = {key: self.settings[key] for key in ENGINE_VARIABLES[self.kind] if key in self.settings}
        engine = {"daemon": where} if self.kind == "docker" else where
        request = json.dumps({"start_timeout": self.option("connect_timeout"), self.kind: engine}).encode("ascii")
        try:
            output = self._run(request)
        except AnsibleError as error:
            return {"error": error.message}
        except OSError as error:
            return {"error": str(error)}
        answers = output.reports("inventory")
        return dict(json.loads(answers[-1])) if answers else {"error": output.stderr.strip() or "gopack gave no answer"}

    def connection_variables(self, instance: dict[str, Any]) -> dict[str, Any]:
        names = {**ENGINE_VARIABLES[self.kind], **SHARED_VARIABLES}
        variables = {names[key]: item for key, item in self.settings.items() if key in names}
        if self.kind == "lxd":
            variables["ansible_lxd_project"] = instance["project"]
        return {
            **variables,
            "ansible_connection": f"gopack.core.{instance['engine']}",
            "ansible_host": instance["name"],
        }

    def _run(self, request: bytes) -> Output:
        if self.option("ssh_host"):
            return SshHost(self.option).call(["--inventory"], request)
        argv = [binaries.for_controller().path, "--inventory"]
        ran = subprocess.run(argv, input=request, capture_output=True, check=False)
        return Output(ran.returncode, ran.stdout.decode(errors="replace"), ran.stderr.decode(errors="replace"))
