"""Recognises the shell commands that Ansible sends. What is not recognised runs as it is.

There is no regular expression here, because each task is a new process and would compile it again.
"""

from __future__ import annotations

import shlex

# In a command from our own action plugin, this word stands for the binary.
BINARY = "gopack-resident"
# It stands among the first lines of the Python program in which Ansible sends a module.
WRAPPER_MARK = b"\n_ANSIBALLZ_WRAPPER = True"


def split(command: str) -> list[str]:
    try:
        # shlex is slow, and most commands have no quotes.
        return shlex.split(command) if "'" in command or '"' in command or "\\" in command else command.split()
    except ValueError:
        return []


def without_shell(command: str) -> str | None:
    """The command inside `SHELL -c COMMAND`, or None."""
    shell, _, quoted = command.partition(" -c ")
    inner = quoted[1:-1].replace("'\"'\"'", "'") if quoted.startswith("'") else quoted
    return inner.removesuffix(" && sleep 0") if " " not in shell and shlex.quote(inner) == quoted else None


def without_become(command: str, success: str) -> str | None:
    """The command that a become method was given, or None. Ansible puts an `echo` of `success` in front of it."""
    start = f"echo {success} ; "
    while not command.startswith(start):
        inner = next((word for word in split(command) if start in word), command)
        if inner == command:
            return None
        command = inner
    return command.removeprefix(start)


def split_environment(command: str) -> tuple[dict[str, str], list[str]]:
    """The NAME=value words at a command's start, and its other words."""
    words, environment = split(command), {}
    while words:
        name, equals, text = words[0].partition("=")
        if not (equals and name.isascii() and name.isidentifier()):
            break
        environment[name] = text
        del words[0]
    return environment, words


def folder_made_by(command: str) -> tuple[str, str] | None:
    """If the command makes Ansible's temporary folder, that folder and what the command prints."""
    parts = command.replace('`"&&', '`" &&').split("`")
    if len(parts) != 7:
        return None
    parent, folder = (part.removeprefix(" echo ").removesuffix(" ") for part in (parts[1], parts[3]))
    name = folder.rpartition("/")[2]
    making = f'( umask 77 && mkdir -p "` echo {parent} `" && mkdir "` echo {folder} `" '
    making += f'&& echo {name}="` echo {folder} `" )'
    # The shell would expand any other path.
    is_literal = all(path.startswith("/") and is_plain(path) for path in (parent, folder))
    return (folder, f"{name}={folder}\n") if is_literal and "`".join(parts) == making else None


def is_plain(path: str) -> bool:
    return all(character.isalnum() or character in "_./@+-" for character in path)


def interpreter_of(program: bytes) -> str | None:
    """The interpreter that a module's wrapper names. It is None for anything else."""
    if not program.startswith(b"#!") or WRAPPER_MARK not in program[:1024]:
        return None
    return program[2 : program.index(b"\n")].decode(errors="replace").strip()


def without_code(wrapper: bytes) -> bytes:
    """A wrapper without the packed Python that is nearly all of it. No argument can hold a raw line break.

    The wrappers of ansible-core 2.18 and before stay whole, since only their code tells a builtin from a user's module.
    """
    start = wrapper.find(b"\nzip_data=")
    end = wrapper.find(b"\n", start + 1)
    return wrapper[:start] + wrapper[end:] if 0 <= start < end else wrapper
