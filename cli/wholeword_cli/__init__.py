"""This package holds the `wholeword` command and the Python client.

The names in `__all__` are public. They are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wholeword_cli.client import Client, RemoteError

__all__ = ["Client", "RemoteError"]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"{__name__}.client"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
