"""This module is the one way to write into a user's folder, which then has all its old files or all its new.

Files are written to a hidden folder on the same disk, and are renamed into place when all are complete.
"""

import errno
import os
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import current_thread, main_thread

from wholeword.errors import SpecError

SPACE_FIX = "Check the folder and the free space."
NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_SCRATCH_PREFIX = ".wholeword-partial-"


@contextmanager
def staged_folder(out: Path, displaced: Mapping[str, str | None] | None = None) -> Iterator[Path]:
    """Yield a scratch folder, whose files become those of `out` only if the block succeeds.

    `displaced` maps files of `out` to the names that they get then, or to None if they are deleted. Its other
    files stay. Without `displaced`, `out` must be new or empty.
    """
    out = out.resolve()
    with _explained(out, "Name another folder."):
        if displaced is None:
            _check_empty(out)
        # The scratch folder must be on the same file system, and an existing `out` may be a mounted volume.
        home = next(each for each in (out, *out.parents) if each.exists())
        scratch = TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=home)
    with _cleanup_on_sigterm(), scratch:
        # Unlike the temporary folder itself, this one gets its permissions from the umask.
        folder = Path(scratch.name, "new")
        try:
            folder.mkdir()
            yield folder
        except OSError as error:
            # The block may also read the user's text, and such an error is not about `out`.
            if error.errno not in NO_SPACE:
                raise
            raise _unwritable(out, error, SPACE_FIX) from None
        with _explained(out, SPACE_FIX):
            if displaced is None:
                _check_empty(out)
            _move_in(folder, out, displaced or {})


def write_new_file(path: Path, content: bytes) -> None:
    """Write a file completely or not at all."""
    with staged_folder(path.parent, {}) as folder:
        (folder / path.name).write_bytes(content)


def _check_empty(out: Path) -> None:
    is_empty = out.is_dir() and all(
        each.name.startswith(_SCRATCH_PREFIX) or each.name == "lost+found" for each in out.iterdir()
    )
    if out.exists() and not is_empty:
        raise SpecError(
            f"{out} is not an empty folder.",
            "Name a new one. A folder that is not empty is never overwritten.",
        )


def _move_in(folder: Path, out: Path, displaced: Mapping[str, str | None]) -> None:
    """Rename the old files away before any new one comes, so that even `kill -9` leaves no mixture."""
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(out)
        return
    new = sorted(folder.iterdir())
    for path in new:
        if path.name in displaced:
            _prepare_to_replace(path, out / path.name)
    moves = [
        (out / name, out / aside if aside else folder.with_name(f"old-{name}"))
        for name, aside in displaced.items()
    ]
    with ExitStack() as undo:
        for source, target in [*moves, *((path, out / path.name) for path in new)]:
            # Another program may have written there since the folder was looked at.
            if os.path.lexists(target):
                raise FileExistsError(errno.EEXIST, f"{target.name} is in the way")
            undo.callback(source.rename(target).rename, source)
        undo.pop_all()


def _prepare_to_replace(new: Path, old: Path) -> None:
    # A network disk may say only now that it is full.
    with new.open("rb+") as file:
        os.fsync(file.fileno())
    # A report that its owner made private stays so.
    if old.is_file():
        shutil.copymode(old, new)


@contextmanager
def _explained(out: Path, fix: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _unwritable(out, error, fix) from None


def _unwritable(out: Path, error: OSError, fix: str) -> SpecError:
    return SpecError(f"{out} cannot be written: {error.strerror}.", fix)


class _Terminated(BaseException):
    """This unwinds the stack after SIGTERM."""


@contextmanager
def _cleanup_on_sigterm() -> Iterator[None]:
    """Let the block clean up before SIGTERM ends the process. A program's own handler is left alone."""
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def unwind(*_: object) -> None:
        raise _Terminated

    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        raise SystemExit(128 + signal.SIGTERM) from None  # A container's first process ignores the signal.
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
