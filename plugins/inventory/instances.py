"""The inventory of LXD, Incus, Podman and Docker."""

from __future__ import annotations

DOCUMENTATION = """
name: instances
short_description: List the instances of LXD and Incus, and the containers of Podman and Docker
description:
  - Asks each source once, and gives each host the connection that reaches it.
    The file's name must end in C(.yml) or C(.yaml).
  - A host's C(gopack_instance) holds its C(name), C(source), C(engine), C(type), C(state), C(project), C(location),
    C(image), C(description), C(profiles), C(labels) and C(addresses). That text is never run as a template.
  - The groups are C(engine_*), C(source_*), C(project_*), C(state_*), C(profile_*) and C(label_KEY_VALUE).
author: The gopack.core contributors
extends_documentation_fragment:
  - gopack.core.container.inventory
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: The name of this plugin.
    type: str
    required: true
    choices: [gopack.core.instances]
  sources:
    description:
      - The engines to ask. Each is a mapping whose C(engine) is C(lxd), C(incus), C(podman) or C(docker).
        The default, C(auto), is LXD or Incus.
      - C(name) is the source's name in messages and groups, and C(prefix) goes before the names of its hosts.
        With C(optional), a source that does not answer is passed over with no warning.
      - LXD and Incus take C(remote), C(url), C(project), C(config_dir), C(server_cert),
        C(client_cert) and C(client_key).
      - Podman takes C(executable) and C(extra_args).
      - Docker takes C(docker_host), C(api_version), C(tls), C(validate_certs), C(tls_hostname), C(ca_path),
        C(client_cert) and C(client_key).
      - A source may also have its own C(ssh_host), C(connect_timeout), and any other option of this plugin for ssh.
    type: list
    elements: raw
    required: true
  states:
    description: List only the instances in these states, such as C(running), C(stopped) or C(frozen).
    type: list
    elements: str
  unreachable:
    description:
      - What happens if a source does not answer. With C(warn), a warning names it and the others are listed.
      - With C(fail), or if no source answers, the file fails to load.
        Ansible's C(any_unparsed_is_failed) then ends the run.
    type: str
    choices: [warn, fail]
    default: warn
"""

EXAMPLES = """
plugin: gopack.core.instances
sources:
  - remote: hostb
  - engine: podman
    ssh_host: core@hostc
states: [running]
keyed_groups:
  - key: gopack_instance.labels.role
    prefix: role
"""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable
from ansible.utils.display import Display

from ..plugin_utils.ansible_internals import construct, never_templated, read_inventory_file
from ..plugin_utils.inventory_source import SHARED_VARIABLES, Source

display = Display()

MOST_AT_ONCE = 16


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):  # type: ignore[misc]
    NAME = "gopack.core.instances"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith((".yml", ".yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        written = read_inventory_file(self, path)
        options = self.get_options()
        if unknown := sorted(map(str, written.keys() - options.keys())):
            raise AnsibleParserError(f"{self.NAME} has no option {', '.join(unknown)}")
        shared = {key: options[key] for key in SHARED_VARIABLES if written.get(key) is not None}
        sources = [Source(given, shared, options) for given in options["sources"]]
        hosts: dict[str, tuple[Source, dict[str, Any]]] = {}
        for source, listing in self._listings(sources, path, cache):
            for instance in listing["instances"]:
                if options["states"] and instance["state"] not in options["states"]:
                    continue
                name = source.settings.get("prefix", "") + instance["name"]
                if listing["all_projects"] and instance["project"] != "default":
                    name += "." + instance["project"]
                if name in hosts:
                    raise AnsibleParserError(
                        f"the sources {hosts[name][0].name} and {source.name} both have {name}; give one a prefix"
                    )
                hosts[name] = source, instance
        for name, (source, instance) in hosts.items():
            self._add(name, source, instance)

    def _listings(self, sources: list[Source], path: str, use_cache: bool) -> list[tuple[Source, dict[str, Any]]]:
        """The sources that answered, now or for the cache. A failure is never cached."""
        key, caching = self.get_cache_key(path), self.get_option("cache")
        listings = dict(self.cache.get(key, {})) if caching and use_cache else {}
        missing = [source for source in sources if source.identity() not in listings]
        with ThreadPoolExecutor(MOST_AT_ONCE) as pool:
            answers = list(pool.map(Source.ask, missing))
        failures = []
        for source, answer in zip(missing, answers):
            message = f"{self.NAME} cannot list the source {source.name}: {answer.get('error')}"
            if "error" not in answer:
                listings[source.identity()] = answer
            elif source.settings.get("optional"):
                display.v(message)
            else:
                failures.append(message)
        answered = [(source, listings[source.identity()]) for source in sources if source.identity() in listings]
        if failures and (not answered or self.get_option("unreachable") == "fail"):
            raise AnsibleParserError("\n".join(failures))
        for message in failures:
            display.warning(f"{message}. Its hosts are missing from this run.")
        # Writing the cache starts its time anew, so a source that stays down must not cause that.
        if caching and (not use_cache or any("error" not in answer for answer in answers)):
            self.cache[key] = {source.identity(): listing for source, listing in answered}
        return answered

    def _add(self, name: str, source: Source, instance: dict[str, Any]) -> None:
        described = {**instance, "source": source.name}
        variables = {**source.connection_variables(instance), "gopack_instance": described}
        self.inventory.add_host(name)
        for variable, item in variables.items():
            self.inventory.set_variable(name, variable, never_templated(item))
        groups = [f"{key}_{described[key]}" for key in ("engine", "source", "project", "state") if described[key]]
        groups += [f"profile_{profile}" for profile in instance["profiles"]]
        groups += [f"label_{key}_{text}" if text else f"label_{key}" for key, text in instance["labels"].items()]
        for group in groups:
            self.inventory.add_child(self.inventory.add_group(re.sub(r"[^A-Za-z0-9_]", "_", group)), name)
        construct(self, name, self.inventory.get_host(name).get_vars())
