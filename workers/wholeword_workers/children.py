"""Start child processes that end when their parent does, even by `kill -9`, because their input closes."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from wholeword_service.settings import Settings


def start_child(
    module: str, settings: Settings, *arguments: str, **options: Any
) -> "subprocess.Popen[bytes]":
    environment = os.environ | settings.to_environment() | options.pop("env", {})
    # -P keeps the working folder off the import path.
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, **options)


def exit_with_parent(on_line: Callable[[bytes], None] = lambda _: None) -> None:
    """Pass each line from the parent to `on_line`, and exit at once when the pipe closes.

    A child calls this.
    """
    # The pipe is read through a copy, so that no grandchild inherits it, and no lock on `sys.stdin` is held
    # at exit.
    lines = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def read() -> None:
        for line in lines:
            on_line(line)
        os._exit(1)

    threading.Thread(target=read, daemon=True).start()
