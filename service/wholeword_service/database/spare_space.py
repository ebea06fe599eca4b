"""Hold back disk space for SQLite, which must write to its log even to delete."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock
from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from wholeword.limits import MIB
from wholeword_service.backend import Backend
from wholeword_service.database.rows import ArtifactRow

SPARE_FILE = "spare-space"
_FOR_ROWS = 8 * MIB
"""Half of this is for earlier writes, which may still have to move from the log into the database."""


@contextmanager
def using_spare_space(backend: Backend) -> Iterator[None]:
    """Give up the spare space while the block runs, if the disk is short of it. Then hold back enough again.

    A result that is stored later needs no more, because the log stays as large as that until a deletion.
    """
    if backend.database.engine.name != "sqlite":
        yield
        return
    spare = backend.settings.data_dir / SPARE_FILE
    # No other process may take the space back while this one uses it.
    with FileLock(spare.with_suffix(".lock")), spare.open("ab", buffering=0) as file:
        if shutil.disk_usage(spare.parent).free < file.tell():
            file.truncate(0)
        try:
            yield
        finally:
            with suppress(OSError, DBAPIError):
                wanted = _FOR_ROWS + _largest_result(backend)
                file.truncate(min(wanted, spare.stat().st_size))
                # A file system may store zeros in no space.
                for size in range(spare.stat().st_size, wanted, MIB):
                    file.write(os.urandom(min(MIB, wanted - size)))


def _largest_result(backend: Backend) -> int:
    """Deleting overwrites all of a result's pages, so the log must hold that much."""
    size = func.sum(func.length(ArtifactRow.content))
    with backend.database.reading() as session:
        largest = select(size).group_by(ArtifactRow.owner_id).order_by(size.desc()).limit(1)
        return int(session.scalar(largest) or 0)
