"""A backup is a folder with the rows in a SQLite file, the corpora's files, and a manifest of checksums.

The layout is the same whatever it was taken from, so it can be restored to either database and either
storage.
"""

import hashlib
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection, func, insert, select

from wholeword_service.database.engine import DATABASE_FILE, Database
from wholeword_service.database.resources import IS_PUBLIC_JOB
from wholeword_service.database.rows import (
    ArtifactRow,
    CountsRow,
    JobRow,
    ReservationRow,
    Row,
    SignInRow,
    WorkerRow,
    WorkspaceRow,
)
from wholeword_service.errors import ServiceError
from wholeword_service.settings import Settings

MANIFEST_FILE = "backup.json"
STORAGE_FOLDER = "storage"

# These tables describe running processes, or are a cache.
_LEFT_OUT = {table.__tablename__ for table in (CountsRow, ReservationRow, SignInRow, WorkerRow)}
_RESOURCE_TABLES = ("corpora", "glossaries", "jobs", "tokenizers", "comparisons", "advice")
_ROWS_PER_BATCH, _ARTIFACTS_PER_BATCH = 1000, 4

_PathInside = Annotated[str, Field(pattern=r"^([\w-]+/)*[\w-]+(\.db)?$")]


class BackupError(ServiceError):
    code = "backup_failed"


class Backup(BaseModel):
    created_at: datetime
    version: str
    """This version of Wholeword took the backup."""
    resources: dict[str, int]
    """This counts the corpora, glossaries, jobs, tokenizers and comparisons in the backup."""
    bytes: int


class Manifest(BaseModel):
    format: Literal[1] = 1
    backup: Backup
    sha256: dict[_PathInside, str]

    @property
    def keys(self) -> list[str]:
        """Return the keys that the backup's files have in storage."""
        return [name.removeprefix(f"{STORAGE_FOLDER}/") for name in self.sha256 if name != DATABASE_FILE]


def database_in(folder: Path) -> Database:
    return Database(Settings(data_dir=folder, database_url=None))


def copy_rows(source: Connection, target: Connection) -> None:
    """Copy the rows into a database that has been migrated and is otherwise new."""
    target.execute(Row.metadata.tables[WorkspaceRow.__tablename__].delete())
    for table in Row.metadata.sorted_tables:
        if table.name not in _LEFT_OUT:
            batch_size = _ARTIFACTS_PER_BATCH if table.name == ArtifactRow.__tablename__ else _ROWS_PER_BATCH
            # The parts of a job refer to it, so they come after it.
            order = [table.c.parent_id.is_not(None)] if "parent_id" in table.c else []
            rows = source.execute(select(table).order_by(*order).execution_options(yield_per=batch_size))
            for batch in rows.mappings().partitions():
                target.execute(insert(table), [dict(row) for row in batch])


def count_resources(connection: Connection) -> dict[str, int]:
    counts = {}
    for table in map(Row.metadata.tables.__getitem__, _RESOURCE_TABLES):
        visible = [IS_PUBLIC_JOB] if table.name == JobRow.__tablename__ else []
        counts[table.name] = connection.scalar(select(func.count(table.c.id)).where(*visible)) or 0
    return counts


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(folder: Path, keys: Iterable[str], resources: dict[str, int]) -> Backup:
    """Write the manifest. It is written last, so a backup that was cut short has none."""
    names = [DATABASE_FILE, *(f"{STORAGE_FOLDER}/{key}" for key in keys)]
    size = sum((folder / name).stat().st_size for name in names)
    backup = Backup(
        created_at=datetime.now(UTC), version=version("wholeword"), resources=resources, bytes=size
    )
    manifest = Manifest(backup=backup, sha256={name: _sha256(folder / name) for name in names})
    for name in names:
        _flush(folder / name)
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=1))
    _flush(folder / MANIFEST_FILE)
    return backup


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest and check every file. Refuse a backup in which one is missing or has changed."""
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise BackupError(
            f"{folder} is not a finished backup: it has no {MANIFEST_FILE}.",
            "Name a folder that `wholeword backup` wrote.",
        ) from None
    except ValidationError:
        raise BackupError(
            f"{folder / MANIFEST_FILE} is damaged, or from a newer version of Wholeword.",
            "Upgrade Wholeword, or use another backup.",
        ) from None
    for name in dict.fromkeys([DATABASE_FILE, *manifest.sha256]):
        if not (folder / name).is_file() or _sha256(folder / name) != manifest.sha256.get(name):
            raise BackupError(f"The backup's {name} is missing or has changed.", "Use another copy of it.")
    return manifest
