"""Says why the first run of an installation is slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from wholeword_cli.display.terminal import tell

NOTICE = "Compiling kernels for this machine. They are kept, so later runs do not wait for this."


class _Notice(event.Listener):  # type: ignore[misc]
    is_told = False

    def on_start(self, _: Any) -> None:
        if not self.is_told:
            self.is_told = True
            tell(NOTICE)

    def on_end(self, _: Any) -> None:
        """Another kernel may follow at any stage, so there is no end to announce."""


@contextmanager
def announcing_compilation() -> Iterator[None]:
    with event.install_listener("numba:compile", _Notice()):
        yield
