# Generated from the Go registry by `make generate`. Do not edit.
from .module import ActionModule

__all__ = ["ActionModule"]
