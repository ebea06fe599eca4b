"""Scratch folders privately hold files in transit.

Each is locked by its process, which shows when that dies.
"""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wholeword_service.settings import Settings


def _root(settings: Settings) -> Path:
    return settings.data_dir / "scratch"


@contextmanager
def scratch_folder(settings: Settings) -> Iterator[Path]:
    folder = _root(settings) / secrets.token_hex(8)
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The lock is taken first, so that a folder never exists without it.
    with FileLock(folder.with_suffix(".lock"), thread_local=False):
        try:
            folder.mkdir(mode=0o700)
            yield folder
        finally:
            _remove(folder)


def remove_abandoned_scratch(settings: Settings) -> None:
    """Remove what killed processes on this machine left behind."""
    for folder in _root(settings).glob("*/"):
        with suppress(Timeout, OSError), FileLock(folder.with_suffix(".lock"), blocking=False):
            _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()
