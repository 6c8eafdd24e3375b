"""The one error that users are meant to see."""

from importlib import import_module
from types import ModuleType


class InputError(Exception):
    """Bad input or set-up. The message names the cause and the fix; the command line prints it and exits 2."""


def require_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the '{extra}' extra ({error}). In the STSG checkout, run: pip install \".[{extra}]\""
        ) from error
