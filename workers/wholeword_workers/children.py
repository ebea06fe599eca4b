"""Child processes that end when their parent does, even by `kill -9`: their input closes."""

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


def follow_parent(on_line: Callable[[bytes], None] = lambda _: None) -> None:
    """In the child: hand on each line that the parent sends, and exit at once when there can be no more."""
    # On a copy, so that no grandchild inherits the pipe, and no lock on `sys.stdin` is held at exit.
    lines = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def read() -> None:
        for line in lines:
            on_line(line)
        os._exit(1)

    threading.Thread(target=read, daemon=True).start()
