"""Tell the user when Numba compiles kernels, which makes the first run of an installation slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

from wholeword_cli.display.terminal import show_stderr

NOTICE = "Compiling kernels for this machine. They are kept, so later runs do not wait for this."


class _Notice(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            show_stderr(NOTICE)

    def on_end(self, _: Any) -> None:
        """Do nothing, since another kernel may be compiled at any later stage."""


@contextmanager
def announce_compilation() -> Iterator[None]:
    with event.install_listener("numba:compile", _Notice()):
        yield
