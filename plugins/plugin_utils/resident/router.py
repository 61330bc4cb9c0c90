"""Decides which of a task's commands and uploads go to a resident process. The others take the plain connection.

Round trips are what a task costs. So a temporary folder and the uploads into it are held back until a command needs
them, and then travel in that command's request. Most tasks never need the folder.
"""

from __future__ import annotations

import copy
import hashlib
import io
import os
from typing import IO, TYPE_CHECKING, Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.utils.display import Display

from .. import ansible_internals
from . import commands
from .channel import BrokerClient, Channel, Loan, RefusalError, await_end, give_back, has_broker

if TYPE_CHECKING:
    from .transport import Transport

display = Display()

# The exit status with which the binary asks for the whole wrapper. It has done nothing then.
NEEDS_WHOLE_WRAPPER = 75
Answer = tuple[int, bytes, bytes]


class Identity:
    """As whom a resident process runs. It is no NamedTuple, which is slow to define, and every task defines it."""

    def __init__(self, key: str, become: Any = None, unprivileged: bool = False) -> None:
        self.key, self.become = key, become
        # A process of an unprivileged user would keep other tasks from changing or removing that user.
        self.unprivileged = unprivileged


class Folder:
    """One of Ansible's temporary folders, with what has not been done in it yet."""

    def __init__(self, path: str, owner: Identity) -> None:
        self.path, self.owner, self.exists = path, owner, False
        self.uploads: dict[str, IO[bytes]] = {}
        self.executable: list[str] = []

    def take_steps(self, but: str | None = None) -> tuple[list[dict[str, Any]], list[IO[bytes]]]:
        steps: list[dict[str, Any]] = [] if self.exists else [{"do": "mkdir", "paths": [self.path]}]
        sources = {path: self.uploads.pop(path) for path in list(self.uploads) if path != but}
        steps += [{"do": "put", "paths": [path], "size": file.seek(0, os.SEEK_END)} for path, file in sources.items()]
        if paths := [path for path in self.executable if path != but]:
            steps.append({"do": "chmod", "paths": paths})
        self.exists, self.executable = True, [path for path in self.executable if path == but]
        return steps, list(sources.values())


class Router:
    """Serves one task. A method that returns None or False leaves the work to the plain connection."""

    def __init__(self, transport: Transport, timeout: float | None = None) -> None:
        self._transport, self._timeout = transport, timeout
        self._address = transport.address()
        self._login = Identity(digest(transport.login_settings() + transport.shell_executable()))
        self._task: Identity | None = None
        # None stands for an identity that can have no resident process.
        self._greetings: dict[str, Any] = {}
        self._refusal = ""
        self._folders: list[Folder] = []
        # For each uploaded wrapper, the interpreter that it names.
        self._wrappers: dict[str, str] = {}

    def serves(self) -> bool:
        """Whether this task's modules go to a resident process. It starts one if need be."""
        if not self._transport.get_option("serve_modules") or self._transport.shell_plugin().SHELL_FAMILY != "sh":
            return False
        if self._task is None:
            self._task = self._task_identity()
        return self._greeting(self._task) is not None

    def forget(self) -> None:
        """Closes the host's channels, so that the next task logs in again."""
        self._greetings.clear()
        self._close_channels()

    def _close_channels(self) -> None:
        give_back()
        if has_broker(ansible_internals.run_folder()):
            with BrokerClient(ansible_internals.run_folder(), start=False) as broker:
                broker.ask("forget", host=self._address)

    def execute(self, command: str, stdin: bytes | None, sudoable: bool) -> Answer | None:
        inner = commands.without_shell(command)
        # Such a command is raw's, script's or reboot's, and gets a terminal from plain ssh.
        is_plain = inner is None or (sudoable and not stdin and not any(path in inner for path in self._wrappers))
        answer = None
        if inner is not None and not is_plain and self.serves():
            answer = self._serve(inner, stdin or b"", sudoable)
        if answer is None:
            if self._refusal and inner and self._runs_module(inner, stdin, sudoable):
                self._fall_back()
            self.flush()
            if sudoable:
                self._end_unprivileged()
        return answer

    def _runs_module(self, command: str, stdin: bytes | None, sudoable: bool) -> bool:
        return sudoable and (
            bool(commands.interpreter_of(stdin or b"")) or any(path in command for path in self._wrappers)
        )

    def _fall_back(self) -> None:
        """Applies gopack_fallback to a module that goes to Python for want of a resident process."""
        reason = f"gopack cannot serve modules on {self._address}, because {self._refusal}"
        fallback = self._transport.get_option("fallback")
        if fallback == "never":
            raise AnsibleError(f"{reason}. The task would go to Python, and gopack_fallback is never.")
        if fallback == "warn":
            display.warning(f"{reason}. Python runs them instead.")
        else:
            display.v(f"{reason}. Python runs them instead.")

    def put(self, source: str, target: str) -> bool:
        if not os.path.isfile(source):
            return False
        # It stays open, because Ansible removes its own file as soon as we return.
        file = open(source, "rb")  # noqa: SIM115
        if interpreter := commands.interpreter_of(file.read(1024)):
            self._wrappers[target] = interpreter
        if folder := self._folder_of(target):
            folder.uploads[target] = file
            return True
        file.close()
        self.flush()
        return False

    def flush(self) -> None:
        """Does what was held back."""
        for folder in self._folders:
            steps, data = folder.take_steps()
            if steps:
                self._request(folder.owner, steps, data)

    def _end_unprivileged(self) -> None:
        """A command that takes the plain connection may want to remove a user whose resident process is idle."""
        give_back()
        if has_broker(ansible_internals.run_folder()):
            with BrokerClient(ansible_internals.run_folder(), start=False) as broker:
                for link in broker.ask("borrow", for_task=True, host=self._address, identity="")[1]:
                    await_end(link)

    def _serve(self, command: str, stdin: bytes, sudoable: bool) -> Answer | None:
        assert self._task
        identity = self._task if sudoable else self._login
        if not sudoable and not stdin and (printed := self._keep_house(command)) is not None:
            return 0, printed.encode(), b""
        inner = commands.without_become(command, self._transport.become.success) if identity.become else command
        if inner is None or self._greeting(identity) is None:
            return None
        environment, words = commands.split_environment(inner)
        if words[:1] == [commands.BINARY]:
            return self._run(identity, {"args": words[1:], "env": environment}, stdin)
        first = next((index for index, word in enumerate(words) if word in self._wrappers), len(words))
        python = self._wrappers[words[first]] if words[first:] else commands.interpreter_of(stdin)
        if python and " ".join(words[:first]).split() == python.split():
            if (fallback := self._transport.get_option("fallback")) != "allow":
                environment.setdefault("GOPACK_FALLBACK", fallback)
            return self._run_module(identity, environment, python, words[first:], stdin)
        return self._run(identity, {"shell": inner}, stdin) if stdin or not sudoable else None

    def _run_module(self, who: Identity, env: dict[str, str], python: str, args: list[str], stdin: bytes) -> Answer:
        """Sends a module without its Python code first, since most modules are ours."""
        path, wrapper = args[0] if args else None, stdin
        folder = self._folder_of(path) if path else None
        if folder and len(args) == 1 and path in folder.uploads and not ansible_internals.keeps_remote_files():
            folder.uploads[path].seek(0)
            wrapper = folder.uploads[path].read()
        if wrapper:
            wrapper = commands.without_code(wrapper)
            # Every wrapper names its folder once, as `_ansible_tmpdir`, which our modules do not use.
            needed = [f for f in self._folders if set(f.uploads) - {path} or wrapper.count(f.path.encode()) > 1]
            answer = self._run(who, {"args": ["--python-without-code", python], "env": env}, wrapper, needed, path)
            if answer[0] != NEEDS_WHOLE_WRAPPER:
                return answer
        return self._run(who, {"args": ["--python", python, *args], "env": env}, stdin)

    def _run(
        self, who: Identity, job: Any, stdin: bytes, folders: list[Folder] | None = None, but: str | None = None
    ) -> Answer:
        steps: list[dict[str, Any]] = []
        data: list[IO[bytes]] = []
        for folder in self._folders if folders is None else folders:
            more_steps, more_data = folder.take_steps(but)
            if folder.owner is who:
                steps, data = steps + more_steps, data + more_data
            elif more_steps:
                self._request(folder.owner, more_steps, more_data)
        display.vvv("gopack: the resident process runs the command", host=self._address)
        result = self._request(who, [*steps, {"do": "run", "size": len(stdin), **job}], [*data, io.BytesIO(stdin)])
        return result["status"], result["stdout"], result["stderr"]

    def _keep_house(self, command: str) -> str | None:
        """Answers a command about a temporary folder without asking the host. Returns what it would print."""
        assert self._task
        if command.startswith("echo ~"):
            word = command.removeprefix("echo ")
            home = word != "~" and self._greeting(self._task)["homes"].get(word)
            home = home or (self._greeting(self._login) or {}).get("homes", {}).get(word)
            return home and f"{home}\n"
        if making := commands.folder_made_by(command):
            path, printed = making
            # An unprivileged user gets a folder of its own, so that no ACL is needed.
            owner = self._task if self._task.unprivileged else self._login
            if self._greeting(owner) is None:
                return None
            self._folders.append(Folder(path, owner))
            return printed
        words = commands.split(command.removesuffix(" > /dev/null 2>&1"))
        if words[:3] == ["rm", "-f", "-r"] and len(words) == 4:
            return self._remove(words[3].rstrip("/"))
        if words[:2] in (["chmod", "u+rwx"], ["chmod", "u+x"]):
            return self._make_executable(words[2:])
        if words[:2] == ["setfacl", "-m"] and self._task.unprivileged:
            return self._make_executable(words[3:])
        return None

    def _remove(self, path: str) -> str | None:
        folder = next((folder for folder in self._folders if folder.path == path), None)
        if folder is None:
            return None
        self._folders.remove(folder)
        if folder.exists:
            self._request(folder.owner, [{"do": "remove", "paths": [path]}], [], quiet=True)
        return ""

    def _make_executable(self, paths: list[str]) -> str | None:
        folders = [self._folder_of(path) for path in paths]
        if not all(folders):
            return None
        for path, folder in zip(paths, folders):
            if folder and path.rstrip("/") != folder.path:
                folder.executable.append(path)
        return ""

    def _folder_of(self, path: str) -> Folder | None:
        return next((folder for folder in self._folders if f"{path}/".startswith(f"{folder.path}/")), None)

    def _task_identity(self) -> Identity:
        become, user = self._transport.become, self._transport.login_user()
        target = become and become_option(become, "become_user")
        if not become or not ansible_internals.becomes(user, target):
            return self._login
        # The command stands for all of the method's settings, once its random part is gone.
        sample, shell = copy.copy(become), self._transport.shell_plugin()
        command = sample.build_become_command("true", shell).replace(sample.success.rpartition("-")[2], "")
        key = digest(f"{self._login.key} {command} {become_option(become, 'become_pass')}")
        return Identity(key, become, bool(target) and target not in [*shell.get_option("admin_users"), user])

    def _greeting(self, identity: Identity) -> Any:
        if identity.key not in self._greetings:
            try:
                with self._borrow(identity) as loan:
                    self._greetings[identity.key] = loan.greeting
            except RefusalError as refusal:
                display.vvv(f"gopack: this task takes the plain connection, because {refusal}", host=self._address)
                self._greetings[identity.key], self._refusal = None, str(refusal)
        return self._greetings[identity.key]

    def _borrow(self, identity: Identity) -> Loan:
        if obstacle := self._transport.obstacle():
            raise RefusalError(obstacle)
        names = {"host": self._address, "identity": identity.key}
        purpose = {**names, "for_task": identity is self._task}
        if loan := Loan.take(purpose):
            return loan
        broker = BrokerClient(ansible_internals.run_folder())
        try:
            # A new broker has nothing to lend, so we log in while it starts.
            answer, links = ({}, []) if broker.broker_is_new else broker.ask("borrow", **purpose)
            if "refusal" in answer:
                raise RefusalError(answer["refusal"])
            channel = Channel(links.pop(0)) if "greeting" in answer else None
            for link in links:
                await_end(link)
            if channel is not None:
                return Loan(purpose, broker, channel, answer["greeting"])
            from .opening import add_channel

            return Loan(purpose, broker, *add_channel(broker, self._transport, identity, names))
        except BaseException:
            broker.close()
            raise

    def _request(self, who: Identity, steps: list[dict[str, Any]], data: list[IO[bytes]], quiet: bool = False) -> Any:
        # A resident process refuses a request, and does nothing, if a new login could differ from its own.
        for _ in range(10):
            try:
                loan = self._borrow(who)
            except RefusalError as refusal:
                raise AnsibleError(f"cannot start gopack on the host again, because {refusal}") from None
            with loan:
                self._greetings[who.key] = loan.greeting
                loan.channel.show_progress = self._show_progress
                result = loan.channel.request(steps, data, quiet, self._timeout)
            if result.get("outdated") or result.get("refused"):
                self._close_channels()
            if "warning" in result:
                display.warning(f"After an earlier task on {self._address}: {result['warning']}")
            if "error" in result:
                raise AnsibleError(result["error"])
            if not result.get("refused"):
                return result
        raise AnsibleConnectionFailure("the host's accounts or login settings keep changing")

    def _show_progress(self, text: str) -> None:
        if self._transport.get_option("progress"):
            display.display(f"... [{self._address}] {text}", stderr=True)


def become_option(become: Any, name: str) -> Any:
    return become.get_option(name) if become.has_option(name) else None


def digest(text: str) -> str:
    """Keeps passwords from the broker."""
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()
