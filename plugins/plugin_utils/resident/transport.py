"""What a connection plugin offers to its Router. Only the type checker imports this."""

from __future__ import annotations

from typing import Any, Protocol


class Transport(Protocol):
    become: Any
    # Whether the bytes always cross a network, so that it pays to compress the binary.
    is_remote: bool

    def get_option(self, option: str) -> Any: ...

    def shell_plugin(self) -> Any: ...

    def shell_executable(self) -> str: ...

    def login_user(self) -> str | None: ...

    def address(self) -> str:
        """Names the host, whichever user logs in."""

    def login_settings(self) -> str:
        """All else that tells one login from another."""

    def obstacle(self) -> str | None:
        """Why this connection's settings rule out a resident process, if they do."""

    def is_logged_in(self) -> bool:
        """Whether an earlier login is still open. The host is not asked, so the link may be dead."""

    def log_in(self) -> None:
        """Runs a command in the plain way, so that passwords, retries and errors are the plain connection's."""

    def session_command(self, command: str) -> tuple[list[Any], bytes]:
        """The program that runs a shell command on the host, and the first bytes for its input."""
