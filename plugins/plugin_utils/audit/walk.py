"""Finds the tasks that a playbook, a role or a repository can run."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from functools import cache

from .. import ansible_internals
from . import nodes, task
from .nodes import Node
from .report import Report
from .task import Place, Scope, Task

# Folders in which no YAML file is a playbook or a list of tasks.
DATA_FOLDERS = {"group_vars", "host_vars", "vars", "defaults", "files", "templates", "meta", "node_modules"}
PLAY_SECTIONS = ("pre_tasks", "tasks", "post_tasks", "handlers")
MAX_DEPTH = 100


class Run:
    """The tasks of one playbook or role. Ansible offers the plugins of any of its folders to all of its tasks."""

    def __init__(self) -> None:
        self.tasks: list[Task] = []
        self.folders: set[str] = set()
        self.visited: set[tuple[int, Scope, frozenset[int]]] = set()


class Walker:
    def __init__(self, report: Report) -> None:
        self._report, self._keywords = report, task.keywords()
        self._documents: dict[str, Node] = {}
        self._followed: set[str] = set()
        self._roles: dict[str, str] = {}
        self._run, self._depth = Run(), 0

    def runs(self, path: str) -> Iterator[Run]:
        files = [path] if os.path.isfile(path) else list(yaml_files(path))
        self._roles = {os.path.basename(role): role for file in files if (role := role_of(file))}
        # The test play of `ansible-galaxy init` is on localhost, which says nothing of where the role runs.
        role_tests = tuple(f"{role}/tests/" for role in self._roles.values())
        others = [file for file in files if not role_of(file) and not file.startswith(role_tests)]
        for file in [file for file in others if is_playbook(self._read(file))]:
            self._run = Run()
            self._playbook(file)
            yield self._run
        # What no playbook reaches may still be included by a name that we could not work out.
        for file in sorted(files, key=lambda file: not os.path.basename(file).startswith("main.")):
            role = role_of(file)
            if os.path.realpath(file) in self._followed:
                continue
            if role or file == path or self._looks_like_tasks(self._read(file)):
                self._run, scope = Run(), Scope(role or os.path.dirname(file))
                self._task_file(file, self._enter_role(role, scope) if role else scope)
                yield self._run

    def _read(self, path: str) -> Node:
        real = os.path.realpath(path)
        if real not in self._documents:
            try:
                self._documents[real] = nodes.read(path)
            except nodes.UnreadableError as error:
                self._documents[real] = None
                self._report.unreadable[path] = str(error)
        return self._documents[real]

    def _looks_like_tasks(self, document: Node) -> bool:
        """A task has keywords and one module. A list of requirements has text under names that are no modules."""
        for keys in map(nodes.mapping, nodes.items(document) if nodes.is_list(document) else ()):
            names = [name for name in keys if name not in self._keywords and not name.startswith("with_")]
            if len(names) == 1 and (nodes.is_mapping(keys[names[0]]) or is_action(names[0])):
                return True
        return False

    def _is_new(self, node: Node, scope: Scope) -> bool:
        """This also ends files and anchors that include themselves."""
        without_repeats = scope._replace(collections=tuple(dict.fromkeys(scope.collections)), defaults=())
        key = (id(node), without_repeats, frozenset(map(id, scope.defaults)))
        is_new = key not in self._run.visited
        self._run.visited.add(key)
        return is_new

    def _playbook(self, path: str) -> None:
        document, home = self._read(path), os.path.dirname(path)
        self._followed.add(os.path.realpath(path))
        if not self._is_new(document, Scope("")):
            return
        self._run.folders.add(home)
        for play in nodes.items(document):
            keys, place = nodes.mapping(play), Place(path, nodes.line(play))
            if name := imported_playbook(keys):
                if not name.startswith("gopack.core."):
                    found = ansible_internals.collection_playbook(name)
                    for file in [found] if found else self._find(name, [home], place, Scope(home)):
                        self._playbook(file)
                continue
            scope = Scope(home, on_controller=nodes.text(keys.get("hosts")) in task.CONTROLLER_NAMES).within(keys)
            for role in nodes.items(keys.get("roles")):
                self._listed_role(role, path, scope)
            for section in PLAY_SECTIONS:
                self._tasks(keys.get(section), path, scope)

    def _task_file(self, path: str, scope: Scope) -> None:
        self._followed.add(os.path.realpath(path))
        document = self._read(path)
        if nodes.items(document) and not nodes.is_list(document):
            self._report.unreadable[path] = "it is not a list of tasks"
        else:
            self._tasks(document, path, scope)

    def _tasks(self, tasks: Node, path: str, scope: Scope) -> None:
        self._depth += 1
        for node in nodes.items(tasks):
            place = Place(path, nodes.line(node))
            if self._depth > MAX_DEPTH:
                self._report.undecided(f"blocks and includes are nested over the limit of {MAX_DEPTH}", place)
            elif self._is_new(node, scope):
                self._task(nodes.mapping(node), place, scope)
        self._depth -= 1

    def _task(self, keys: dict[str, Node], place: Place, outer: Scope) -> None:
        scope = outer.within(keys)
        if "block" in keys:
            for section in ("block", "rescue", "always"):
                self._tasks(keys.get(section), place.path, scope)
            return
        try:
            found = task.parse(keys, place, scope, self._keywords)
        except ValueError as error:
            self._report.undecided(str(error), place)
            return
        action = re.sub(r"^ansible\.(builtin|legacy)\.", "", found.module)
        option = {name: nodes.text(node) for name, node in found.options.items()}
        if action in ("include_tasks", "include_role"):
            # The keywords of a dynamic include are its own. Only those under `apply` reach its tasks.
            applied = outer._replace(serving=scope.serving, collections=scope.collections)
            scope = applied.within(nodes.mapping(found.options.get("apply")))
        if action in ("include_role", "import_role"):
            starts = {kind: option.get(f"{kind}_from") or "main" for kind in ("tasks", "handlers")}
            self._role(option.get("name") or option.get("role", ""), place, scope, starts)
        elif action in ("include_tasks", "import_tasks", "include"):
            in_role = [f"{scope.role}/tasks", scope.role] if scope.role else []
            folders = [os.path.dirname(place.path), *in_role, scope.home, f"{scope.home}/tasks"]
            for file in self._find(option.get("file") or found.free_form, folders, place, scope):
                self._task_file(file, scope)
        else:
            self._run.tasks.append(found)

    def _find(
        self, name: str, folders: list[str], place: Place, scope: Scope, endings: tuple[str, ...] = ("",)
    ) -> list[str]:
        """The file of that name. For a template, all that it could stand for in the first folder that has any."""
        for variable, folder in (("role_path", scope.role), ("playbook_dir", scope.home)):
            name = folder.join(re.split(rf"\{{\{{ *{variable} *\}}\}}", name)) if folder else name
        if nodes.is_template(name):
            self._report.undecided(f"the name {name} is a template, so each file that fits it was read", place)
        pattern = "*".join(map(glob.escape, re.split(r"\{[{%].*[}%]\}", name, flags=re.DOTALL)))
        for folder in folders:
            paths = [path for end in endings for path in glob.glob(os.path.join(glob.escape(folder), pattern + end))]
            files = sorted(os.path.normpath(path) for path in paths if os.path.isfile(path))
            if "*" in pattern:
                files = [file for file in files if file.endswith((".yml", ".yaml")) and file != place.path]
                files = [file for file in files if scope.role or self._looks_like_tasks(self._read(file))]
            if files:
                return files
        if not nodes.is_template(name) and name != "main":
            self._report.undecided(f"the file {name} was not found", place)
        return []

    def _listed_role(self, node: Node, path: str, scope: Scope) -> None:
        keys = nodes.mapping(node)
        name = nodes.text(keys.get("role") or keys.get("name") or keys.get("src") or node)
        self._role(name, Place(path, nodes.line(node)), scope.within(keys), {"tasks": "main", "handlers": "main"})

    def _role(self, name: str, place: Place, scope: Scope, starts: dict[str, str]) -> None:
        if name.startswith("gopack.core."):
            return
        folders = [f"{scope.home}/roles", *ansible_internals.roles_path(), os.path.dirname(scope.role), scope.home]
        paths = [ansible_internals.collection_role(name, list(scope.collections))]
        paths += [os.path.join(folder, name) for folder in folders if folder]
        # A repository's own ansible.cfg may name other folders, and a role's tests call it by its name on Galaxy.
        paths += [self._roles.get(name), self._roles.get(name.rpartition(".")[2])]
        role = next((os.path.normpath(path) for path in paths if name and path and os.path.isdir(path)), None)
        if role is None:
            problem = "is a template" if nodes.is_template(name) else "was not found"
            self._report.undecided(f"the role {name} {problem}", place)
            return
        scope = self._enter_role(role, scope)
        for kind, start in starts.items():
            for file in self._find(start, [f"{role}/{kind}"], place, scope, ("", ".yml", ".yaml", ".json")):
                self._task_file(file, scope)

    def _enter_role(self, role: str, outer: Scope) -> Scope:
        """Follows the role's dependencies, and returns its scope. A role does not inherit `collections`."""
        self._run.folders.add(role)
        path = next(filter(os.path.isfile, (f"{role}/meta/main.yml", f"{role}/meta/main.yaml")), None)
        document = self._read(path) if path else None
        meta = nodes.mapping(document)
        owner = re.search(r"/ansible_collections/(\w+)/(\w+)/roles/", role)
        own = (f"{owner[1]}.{owner[2]}",) if owner else ()
        scope = outer._replace(role=role, collections=(*own, *map(nodes.text, nodes.items(meta.get("collections")))))
        if path and self._is_new(document, scope):
            for dependency in nodes.items(meta.get("dependencies")):
                self._listed_role(dependency, path, scope)
        return scope


def yaml_files(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        in_tasks = role_of(f"{folder}/main.yml")
        folders[:] = sorted(name for name in folders if name[0] != "." and (in_tasks or name not in DATA_FOLDERS))
        if "pyvenv.cfg" in names:
            folders.clear()
        paths = (f"{folder}/{name}" for name in sorted(names) if name[0] != "." and name.endswith((".yml", ".yaml")))
        yield from filter(os.path.isfile, paths)


def role_of(path: str) -> str:
    """The role that has this file among its tasks or handlers, or an empty text."""
    found = re.fullmatch(r"(.*)/(?:tasks|handlers)/.*", path)
    is_role = found and (glob.glob(f"{glob.escape(found[1])}/*/main.y*ml") or "/roles/" in found[1])
    return found[1] if found and is_role else ""


@cache
def is_action(name: str) -> bool:
    return name == "block" or "." in name or bool(ansible_internals.find_module(name).path)


def imported_playbook(keys: dict[str, Node]) -> str:
    return nodes.text(next((keys[key] for key in keys if key.rpartition(".")[2] == "import_playbook"), None))


def is_playbook(document: Node) -> bool:
    plays = map(nodes.mapping, nodes.items(document)) if nodes.is_list(document) else ()
    return any("hosts" in keys or imported_playbook(keys) for keys in plays)
