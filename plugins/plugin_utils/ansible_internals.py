"""All that this collection uses of Ansible's private names. Any release of Ansible may change them.

No other file may use one. tests/integration/test_cores.py checks that, and checks these names on each ansible-core.
"""

from __future__ import annotations

import gc
import inspect
import os
import pathlib
import re
from abc import abstractmethod
from operator import attrgetter
from typing import Any

from ansible import constants, context, release
from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.plugins.loader import connection_loader

OLDEST_CORE, NEWEST_CORE = "2.14", "2.22"

# The names that an action needs. For a method, the tuple describes our call:
# the number of positional arguments, and then the names of the keyword arguments.
ACTION_NAMES: dict[str, tuple[Any, ...] | None] = {
    "_compute_environment_string": (0,),
    "_connection._shell.join_path": (2,),
    "_connection._shell.tmpdir": None,
    "_connection.become": None,
    "_connection.has_pipelining": None,
    "_fixup_perms2": (2,),
    "_get_remote_user": (0,),
    "_is_pipelining_enabled": (1,),
    "_low_level_execute_command": (1, "in_data", "executable"),
    "_make_tmp_path": (0,),
    "_play_context.executable": None,
    "_remote_expand_user": (1,),
    "_remove_tmp_path": (1,),
    "_shared_loader_obj.module_loader.find_plugin_with_context": (1, "collection_list"),
    "_supports_async": None,
    "_task.action": None,
    "_task.args": None,
    "_task.async_val": None,
    "_task.check_mode": None,
    "_task.collections": None,
    "_task.delegate_to": None,
    "_templar.template": (1,),
    "_transfer_data": (2,),
    "_update_module_args": (3,),
    "get_shell_option": (1, "default"),
}


def require(owner: Any, names: dict[str, tuple[Any, ...] | None]) -> None:
    """Fails with a plain message if a name is gone, or if a method no longer takes our arguments."""
    for name, arguments in names.items():
        try:
            found = attrgetter(name)(owner)
            if arguments:
                inspect.signature(found).bind(*range(arguments[0]), **dict.fromkeys(arguments[1:]))
        except (AttributeError, TypeError):
            raise AnsibleError(
                f"gopack.core cannot run on ansible-core {release.__version__}, where {name} is missing or has "
                f"changed. It supports ansible-core {OLDEST_CORE} to {NEWEST_CORE}. "
                "Upgrade gopack.core, or use one of those versions."
            ) from None


def without_controller_keys(result: dict[str, Any]) -> dict[str, Any]:
    """Drops the keys that Ansible obeys in an action's result, because a host must not be able to set them."""
    kept = {
        key: item
        for key, item in result.items()
        if not key.startswith("_ansible_") and key not in ("add_host", "add_group")
    }
    if isinstance(kept.get("ansible_facts"), dict):
        reserved = ("discovered_interpreter_", "ansible_discovered_interpreter_")
        kept["ansible_facts"] = {
            key: item for key, item in kept["ansible_facts"].items() if not key.startswith(reserved)
        }
    return kept


class Action(ActionBase):  # type: ignore[misc]
    """An action plugin that reaches Ansible only through the methods here."""

    allows_async = False

    @abstractmethod
    def perform(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        """Does the task and returns its result. An AnsibleError fails the task with that message."""

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            require(self, ACTION_NAMES)
        except AnsibleError as error:
            raise AnsibleActionFail(error.message) from None
        # This is not a class attribute, because the constructor of ansible-core 2.14 would override it.
        self._supports_async = self.allows_async
        result: dict[str, Any] = super().run(tmp, task_vars)
        try:
            return {**result, **self.perform(task_vars or {})}
        except AnsibleConnectionFailure:
            raise
        except AnsibleError as error:
            raise AnsibleActionFail(error.message) from None
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def task_arguments(self) -> dict[str, Any]:
        return dict(self._task.args)

    def module_arguments(self, task_vars: dict[str, Any]) -> dict[str, Any]:
        """The task's arguments, with the `_ansible_*` settings that Ansible gives to every module."""
        # The task's `resolved_action` is not used. Some versions of ansible-core set it to this plugin's name.
        loader = self._shared_loader_obj.module_loader
        found = loader.find_plugin_with_context(self._task.action, collection_list=self._task.collections)
        require(found, {"resolved_fqcn": None})
        arguments = self.task_arguments()
        self._update_module_args(str(found.resolved_fqcn or self._task.action), arguments, task_vars)
        return arguments

    def in_check_mode(self) -> bool:
        return bool(self._task.check_mode)

    def async_seconds(self) -> int:
        """The task's `async`, or 0."""
        return int(self._task.async_val or 0)

    def async_folder(self) -> str:
        return str(self._remote_expand_user(self.get_shell_option("async_dir", default="~/.ansible_async")))

    def environment_words(self) -> str:
        """The task's `environment`, as quoted NAME=value words."""
        return str(self._compute_environment_string())

    def host_variable(self, name: str, task_vars: dict[str, Any]) -> str | None:
        """A variable of the host that the task runs on, which `delegate_to` may have chosen."""
        host_vars = task_vars.get("ansible_delegated_vars", {}).get(self._task.delegate_to, task_vars)
        found = host_vars.get(name)
        return str(self._templar.template(found)) if found else None

    def configured_python(self, task_vars: dict[str, Any]) -> str:
        """The interpreter from the variables or the configuration. It can also be a mode of discovery."""
        require(constants, {"config.get_config_value": (1, "variables")})
        configured = constants.config.get_config_value("INTERPRETER_PYTHON", variables=task_vars)
        return str(self._templar.template(configured) or "").strip()

    def become_method(self) -> str | None:
        """The short name of the become plugin, if the task uses one."""
        become = self._connection.become
        return str(become.name).rsplit(".", 1)[-1] if become else None

    def connection_serves_modules(self) -> bool:
        """Whether the connection is one of ours, and has a resident process for this task."""
        connection = self._connection
        return isinstance(connection, RoutingConnection) and connection.serves_modules()

    def connection_can_pipe(self) -> bool:
        return bool(self._connection.has_pipelining)

    def pipelining_is_on(self) -> bool:
        return bool(self._is_pipelining_enabled("new"))

    def has_posix_shell(self) -> bool:
        """Windows has another shell, and network devices are reached through persistent connections that have none."""
        # Only the plugins for such hosts need to have these attributes.
        windows = getattr(self._connection._shell, "_IS_WINDOWS", False)
        return not windows and not getattr(self._connection, "force_persistence", False)

    def upload(self, content: bytes) -> str:
        """Puts content in a temporary file on the host that only the task's user can read, and returns its path."""
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        path: str = self._connection._shell.join_path(folder, "input")
        self._transfer_data(path, content)
        self._fixup_perms2([folder, path], self._get_remote_user())
        return path

    def execute(self, command: str, stdin: bytes | None) -> tuple[int, str, str]:
        """Runs a shell command on the host as the task's user. Returns its exit status, output and error output."""
        # Unless the shell is named, Ansible appends `sleep 0` so that no output is lost.
        # Output can be lost only on a terminal, and a command with input gets no terminal.
        shell = self._play_context.executable if stdin else None
        ran = self._low_level_execute_command(command, in_data=stdin, executable=shell)
        return ran["rc"], ran["stdout"], ran["stderr"]


def run_folder() -> str:
    """The private folder that Ansible makes on the controller for this run, and removes at its end."""
    return str(constants.DEFAULT_LOCAL_TMP)


def command_line_playbooks() -> list[str]:
    return list(context.CLIARGS.get("args", ()))


def variables_beside(lookup: Any, variables: Any, folder: str | None) -> dict[str, Any]:
    """The host's variables, not yet templated, as a playbook in this folder finds them. None is the running one's."""
    require(lookup, {"_loader.set_basedir": (1,)})
    require(variables["hostvars"], {"raw_get": (1,)})
    former = lookup._loader.get_basedir()
    lookup._loader.set_basedir(folder or former)
    try:
        return dict(variables["hostvars"].raw_get(variables["inventory_hostname"]))
    finally:
        lookup._loader.set_basedir(former)


def templated(lookup: Any, item: Any) -> Any:
    return lookup._templar.template(item)


def keeps_remote_files() -> bool:
    return bool(constants.DEFAULT_KEEP_REMOTE_FILES)


def becomes(login_user: str | None, become_user: str | None) -> bool:
    """Ansible leaves out a become to the user who has logged in."""
    return bool(constants.BECOME_ALLOW_SAME_USER) or become_user != login_user or not login_user


def builtin_ssh() -> Any:
    """The class of Ansible's ssh connection."""
    return connection_loader.get("ssh", class_only=True)


def declare_ssh_options(plugin_name: str, ours: dict[str, Any]) -> None:
    """Gives our plugin the options of Ansible's ssh connection, besides ours.

    So we take just the options of the ansible-core that runs, and do not parse their text again for every task.
    """
    try:
        theirs = constants.config.get_configuration_definitions("connection", "ssh")
        constants.config.initialize_plugin_configuration_definitions("connection", plugin_name, {**theirs, **ours})
    except (AttributeError, TypeError):
        # Every task comes here, and the check is too slow to be made first.
        require(constants, {"config.get_configuration_definitions": (2,)})
        require(constants, {"config.initialize_plugin_configuration_definitions": (3,)})
        raise


class RoutingConnection(ConnectionBase):  # type: ignore[misc]
    """What resident/router.py needs of any connection."""

    @abstractmethod
    def serves_modules(self) -> bool:
        """Whether this task's modules go to a resident process."""

    def shell_plugin(self) -> Any:
        return self._shell

    def shell_executable(self) -> str:
        return str(self._play_context.executable or "/bin/sh")

    def login_user(self) -> str | None:
        return self.get_option("remote_user") or None

    def ssh_address(self) -> str:
        return str(self.get_option("host") or self._play_context.remote_addr)

    def ssh_password(self) -> str | None:
        return self.get_option("password") or self._play_context.password or None

    def ssh_command(self, *arguments: str) -> list[bytes]:
        """For a subclass of Ansible's ssh connection: ssh with the task's options, and then these arguments."""
        try:
            command: list[bytes] = self._build_command(self.get_option("ssh_executable"), "ssh", *arguments)
        except (AttributeError, TypeError):
            # Every task comes here, and the check is too slow to be made first.
            require(self, {"_build_command": (3,)})
            raise
        # Up to ansible-core 2.18 this puts sshpass in front, and opens a pipe for it.
        if command[0] == b"sshpass":
            for descriptor in self.sshpass_pipe:
                os.close(descriptor)
            del command[: command.index(os.fsencode(self.get_option("ssh_executable")))]
        return command

    def update_vars(self, variables: dict[str, Any]) -> None:
        """Ansible calls this in each task's own process, so what is set here ends with the task."""
        super().update_vars(variables)
        # Ansible builds large syntax trees to pack a module. Frequent collections would take a third of that time.
        gc.set_threshold(250_000)
        # Few tasks need a Python, so the search for one is made quiet.
        mode = constants.INTERPRETER_PYTHON
        if mode in ("auto", "auto_legacy") and self.get_option("serve_modules"):
            os.environ["ANSIBLE_PYTHON_INTERPRETER"] = mode + "_silent"


class StatelessConnection(RoutingConnection):
    """A connection that keeps nothing open itself."""

    def _connect(self) -> StatelessConnection:
        self._connected = True
        return self

    def close(self) -> None:
        self._connected = False


# Only the audit uses what follows. Every task imports this file, so these imports are late.


def read_inventory_file(plugin: Any, path: str) -> dict[str, Any]:
    """Sets an inventory plugin's options from its file, and returns what the file holds."""
    require(plugin, {"_read_config_data": (1,)})
    return dict(plugin._read_config_data(path))


def construct(plugin: Any, host: str, variables: dict[str, Any]) -> None:
    """Applies an inventory plugin's `compose`, `groups` and `keyed_groups` to one host."""
    for option, apply in (
        ("compose", plugin._set_composite_vars),
        ("groups", plugin._add_host_to_composed_groups),
        ("keyed_groups", plugin._add_host_to_keyed_groups),
    ):
        apply(plugin.get_option(option), variables, host, strict=plugin.get_option("strict"))


def never_templated(item: Any) -> Any:
    """Marks all text in the item as data. Before ansible-core 2.19, any other text is run as a template."""
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(item)


class FoundModule:
    def __init__(self, names: list[str], path: str | None, is_own: bool, is_only_action: bool) -> None:
        # The name that was asked for, and those that it leads to.
        self.names, self.path = names, path
        # It comes from a `library` folder of Ansible's configuration.
        self.is_own = is_own
        self.is_only_action = is_only_action


def find_module(name: str) -> FoundModule:
    """What Ansible knows of a module. It can follow a short name to a collection that is not installed."""
    from ansible.plugins.loader import action_loader, module_loader

    try:
        found = module_loader.find_plugin_with_context(name)
        has_action = action_loader.has_plugin(name)
    except AnsibleError:
        return FoundModule([name], None, False, False)
    require(found, dict.fromkeys(["redirect_list", "resolved_fqcn", "plugin_resolved_path"]))
    path = found.plugin_resolved_path
    has_code = bool(path) and b"AnsibleModule" in pathlib.Path(path).read_bytes()
    names = [str(alias) for alias in (name, *found.redirect_list, found.resolved_fqcn) if alias]
    is_own = bool(path) and "." not in names[-1].removeprefix("ansible.legacy.")
    return FoundModule(names, path, is_own, has_action and not has_code)


def task_keywords() -> set[str]:
    from ansible.playbook.task import Task

    require(Task, {"fattributes": None})
    return set(Task.fattributes)


def split_words(text: str) -> list[str]:
    from ansible.parsing.splitter import split_args

    try:
        return list(split_args(text))
    except AnsibleError:
        raise ValueError(f"the quotes or braces of '{text[:60]}' are not balanced") from None


def split_options(text: str) -> dict[str, str]:
    """Reads `name=value` words. Any other words are under `_raw_params`."""
    from ansible.parsing.splitter import parse_kv

    split_words(text)
    return dict(parse_kv(text))


def roles_path() -> list[str]:
    return list(constants.DEFAULT_ROLES_PATH)


def collection_role(name: str, collections: list[str]) -> str | None:
    from ansible.utils.collection_loader._collection_finder import _get_collection_role_path

    found = _get_collection_role_path(name, collections) if re.fullmatch(r"[\w.]+", name) else None
    return str(found[1]) if found else None


def collection_playbook(name: str) -> str | None:
    from ansible.utils.collection_loader._collection_finder import _get_collection_playbook_path

    found = _get_collection_playbook_path(name) if re.fullmatch(r"\w+\.\w+\.[\w.]+", name) else None
    return str(found[1]) if found else None
