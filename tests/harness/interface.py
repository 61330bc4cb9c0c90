"""Lists the names that a build offers to its users, each as a line of text, so that two builds can be compared."""

import json
import os
import re
import subprocess

import yaml

from .tools import core_bin


def names(build, core):
    """All the names that a build declares. `core` is an ansible-core that can load its plugins."""
    return {*modules(build), *content(build), *connections(build, core), *molecule_keys(build), *flags(build)}


def lost(old, new):
    """The names in `old` that `new` lacks. An option that now takes any value has lost none of its choices."""
    return sorted(name for name in old - new if re.sub(r" choice .*", " takes any value", name) not in new)


def modules(build):
    for name, module in json.loads(subprocess.check_output([build.binary, "--describe"])).items():
        yield f"module {name}"
        yield from (f"module {name} peer {peer}" for peer in module["Peers"] or [])
        yield from (f"module {name} returns {key['Name']}" for key in module["Returns"] or [])
        yield from options(f"module {name} option ", module["Options"])


def options(prefix, table):
    """An alias counts like a name, so the two may change places."""
    for option in table or []:
        facts = [f"choice {choice}" for choice in option["Choices"] or []] or ["takes any value"]
        facts += [f"reads ${variable}" for variable in option["Env"] or []]
        if not option["Required"]:
            facts.append("is optional")
        if option["Default"]:
            facts.append(f"defaults to {option['Default']}")
        for name in [option["Name"], *(option["Aliases"] or [])]:
            yield prefix + name
            yield from (f"{prefix}{name} {fact}" for fact in facts)
            yield from options(f"{prefix}{name}.", option["Options"])


def plugins(build, kind):
    """A plugin is a file or a redirect. The action plugin `module` is the code that the others share."""
    routing = yaml.safe_load((build.root / "meta/runtime.yml").read_text()).get("plugin_routing", {}).get(kind, {})
    redirects = {name for name, route in routing.items() if "redirect" in route}
    return sorted(({path.stem for path in build.root.glob(f"plugins/{kind}/[a-z]*.py")} | redirects) - {"module"})


def content(build):
    for kind in ("action", "connection", "modules"):
        yield from (f"plugin {kind}/{name}" for name in plugins(build, kind))
    for group, members in yaml.safe_load((build.root / "meta/runtime.yml").read_text())["action_groups"].items():
        yield from (f"group {group} has {member}" for member in members)
    yield from (f"playbook {path.stem}" for path in build.root.glob("playbooks/*.yml"))
    yield from (f"role {path.parents[1].name}" for path in build.root.glob("roles/*/tasks/main.yml"))
    for path in build.root.glob("roles/*/meta/argument_specs.yml"):
        for entry, spec in yaml.safe_load(path.read_text())["argument_specs"].items():
            yield from (f"role {path.parents[1].name}/{entry} variable {name}" for name in spec.get("options", {}))


def connections(build, core):
    wanted = [f"gopack.core.{name}" for name in plugins(build, "connection")]
    argv = [core_bin(core) / "ansible-doc", "--json", "--type=connection", *wanted]
    env = {**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_COLLECTIONS_PATH": str(build.collections)}
    for plugin, page in json.loads(subprocess.check_output(argv, env=env, stdin=subprocess.DEVNULL)).items():
        for name, option in page["doc"]["options"].items():
            prefix = f"connection {plugin} option {name}"
            yield prefix
            yield from [f"{prefix} choice {c}" for c in option.get("choices", [])] or [f"{prefix} takes any value"]
            for source in ("vars", "env", "cli", "keyword"):
                yield from (f"{prefix} {source} {entry['name']}" for entry in option.get(source, []))
            yield from (f"{prefix} ini {entry['section']}.{entry['key']}" for entry in option.get("ini", []))


def molecule_keys(build):
    variables = yaml.safe_load((build.root / "playbooks/vars/molecule.yml").read_text())
    yield from (f"molecule key {key}" for key in variables["gopack_molecule_keys"])
    for engine, keys in variables["gopack_molecule_reach"].items():
        yield from (f"molecule key {key} of {engine}" for key in keys)


def flags(build):
    ran = subprocess.run(
        [build.binary, "--help"], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    yield from (f"flag {flag}" for flag in re.findall(r"gopack (--[\w-]+)", ran.stdout + ran.stderr))


def documented_variables(build):
    """The collection's own Ansible variables and environment variables, which only the manual lists."""
    pages = [
        build.root / "README.md",
        *build.root.glob("docs/*.md"),
        *build.root.glob("docs/guides/*.md"),
        *build.root.glob("roles/*/README.md"),
    ]
    return {name for page in pages for name in re.findall(r"\b(?:gopack_[a-z_]+|GOPACK_[A-Z_]+)", page.read_text())}


def uses_variable(build, name):
    """Whether the build's code names the variable. The binary can only read those of the environment."""
    files = [path for folder in ("plugins", "roles", "playbooks") for path in (build.root / folder).rglob("*")]
    code = [
        path.read_text() for path in files if path.suffix in (".py", ".yml", ".sh") and "meta" not in path.parts[-2:]
    ]
    in_binary = name.isupper() and name.encode() in build.binary.read_bytes()
    return in_binary or any(re.search(rf"\b{name}\b", text) for text in code)
