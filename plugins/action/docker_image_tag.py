# Generated from the Go registry by `make generate`. Do not edit.
from .module import ActionModule

__all__ = ["ActionModule"]


def main() -> None:
    """ansible-lint calls this to check a task's options."""
    from ..plugin_utils.lint import check

    check(__name__)
