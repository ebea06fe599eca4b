"""Back a running service up to a folder, and restore one into an empty service."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, func, select, text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from wholeword.errors import SpecError
from wholeword.staging import staged_folder
from wholeword_service.admin.backup_folder import (
    STORAGE_FOLDER,
    Backup,
    BackupError,
    copy_rows,
    count_resources,
    database_in,
    read_manifest,
    write_manifest,
)
from wholeword_service.backend import Backend, Scope
from wholeword_service.database.engine import DATABASE_FILE, Database, allow_pauses
from wholeword_service.database.migrating import upgrade
from wholeword_service.database.rows import CorpusRow, JobRow, KeyRow
from wholeword_service.jobs import states
from wholeword_service.outages import as_known_error
from wholeword_service.settings import Settings
from wholeword_service.startup import open_backend
from wholeword_service.storage.reservations import corpus_prefix
from wholeword_service.storage.scratch import scratch_folder
from wholeword_service.storage.stores import MissingFileError, Storage

__all__ = ["Backup", "BackupError", "back_up", "check_backup", "restore"]


def back_up(settings: Settings, folder: Path) -> Backup:
    """Write a snapshot of the service to a new or empty folder. The service may go on running."""
    if settings.database_url is None and not (settings.data_dir / DATABASE_FILE).exists():
        raise BackupError(
            f"There is nothing to back up in {settings.data_dir}.",
            "Run this with the service's settings, or its --data-dir.",
        )
    with _explained("Nothing was backed up"), open_backend(settings) as backend:
        # The backup holds corpus text, so it is private.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with staged_folder(folder) as staged:
            (staged / STORAGE_FOLDER).mkdir(mode=0o700)
            return write_manifest(staged, *_copy_snapshot(backend, staged))


def check_backup(folder: Path) -> Backup:
    """Read a whole backup, and raise an error if it is incomplete or damaged."""
    with _explained("The backup could not be checked"):
        return read_manifest(folder).backup


def restore(settings: Settings, folder: Path) -> Backup:
    """Restore a backup.

    The rows come last, in one transaction, so an interrupted restore can be run again.
    """
    with _explained("Nothing was restored"):
        manifest = read_manifest(folder)
        with (
            open_backend(settings, migrating=True) as backend,
            scratch_folder(settings) as scratch,
            _opened(shutil.copyfile(folder / DATABASE_FILE, scratch / DATABASE_FILE).parent) as saved,
        ):
            with backend.database.reading() as session:
                _require_no_rows(session)
            _require_no_other_files(backend.storage, manifest.keys)
            for key in manifest.keys:
                copy = shutil.copyfile(folder / STORAGE_FOLDER / key, scratch / "file")
                backend.storage.move_in(key, copy)
            _restore_rows(backend, saved)
    return manifest.backup


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise BackupError(f"{outcome}: {error.strerror}{place}.", "Mend that, then try again.") from None
    except SpecError as error:
        raise BackupError(f"{outcome}. {error.message}", error.fix) from None
    except DBAPIError as error:
        raise as_known_error(error) or error from None


def _remove_database(folder: Path) -> None:
    for path in folder.glob(f"{DATABASE_FILE}*"):
        path.unlink()


@contextmanager
def _opened(folder: Path) -> Iterator[Database]:
    """Open the folder's SQLite file at this version's schema. Leaving merges the write-ahead log into it."""
    database = database_in(folder)
    try:
        upgrade(database)
        yield database
    finally:
        database.engine.dispose()


def _copy_snapshot(backend: Backend, folder: Path) -> tuple[list[str], dict[str, int]]:
    """Copy the rows and the files that they name, and return the files' keys and the resource counts.

    Files never change, but one is deleted when its corpus is read or deleted. The rows are then copied again.
    """
    copied: set[str] = set()
    missing: set[str] = set()
    while True:
        keys, resources = _save_rows(backend.database, folder)
        if lost := missing.intersection(keys):
            raise BackupError(
                f"The storage does not have {min(lost)}.",
                "Check the storage settings. If the file is lost, delete its corpus; then try again.",
            )
        for key in keys:
            if key not in copied:
                is_saved = _save_file(backend.storage, key, folder / STORAGE_FOLDER / key)
                (copied if is_saved else missing).add(key)
        if copied.issuperset(keys):
            break
    for key in (copied | missing).difference(keys):
        (folder / STORAGE_FOLDER / key).unlink(missing_ok=True)
    return keys, resources


def _save_rows(database: Database, folder: Path) -> tuple[list[str], dict[str, int]]:
    _remove_database(folder)
    (folder / DATABASE_FILE).touch(mode=0o600)
    with _opened(folder) as saved, saved.writing() as session:
        with _snapshot(database) as source:
            copy_rows(source, session.connection())
        keys = [key for corpus in session.scalars(select(CorpusRow)) for key in _keys_of(corpus)]
        return keys, count_resources(session.connection())


@contextmanager
def _snapshot(database: Database) -> Iterator[Connection]:
    """Open a connection on which every query sees the same state, and which blocks no writer."""
    with database.engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"))
            allow_pauses(connection)
        yield connection


def _keys_of(corpus: CorpusRow) -> Iterator[str]:
    if corpus.upload_prefix:
        yield from (f"{corpus.upload_prefix}/{index}" for index in range(len(corpus.files)))
    if corpus.shard_prefix and corpus.summary:
        yield from (f"{corpus.shard_prefix}/{index}" for index in range(corpus.summary["shards"]))


def _save_file(storage: Storage, key: str, target: Path) -> bool:
    """Copy a stored file to `target`. Return False if the storage does not have it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if (found := storage.as_file(key, target)) != target:
            shutil.copyfile(found, target)
    except (MissingFileError, FileNotFoundError):
        return False
    return True


def _require_no_rows(session: Session) -> None:
    if session.scalar(select(func.count(KeyRow.id))) or any(count_resources(session.connection()).values()):
        raise BackupError(
            "The service already has keys or data, and a restore replaces nothing.",
            "Restore into a new --data-dir, or a new database.",
        )


def _require_no_other_files(storage: Storage, keys: list[str]) -> None:
    """Refuse files that are not in the backup. No row would name them, so they would never be deleted."""
    storage.check()
    ours = {key for key in storage.all_keys() if key.startswith(corpus_prefix(""))}
    if others := ours.difference(keys):
        raise BackupError(
            f"The storage holds files that are not in this backup, such as {min(others)}.",
            "Set WHOLEWORD_STORAGE_URL to an empty folder, bucket or prefix.",
        )


def _restore_rows(backend: Backend, saved: Database) -> None:
    with backend.database.writing() as session, saved.engine.connect() as source:
        allow_pauses(session.connection())
        _require_no_rows(session)
        copy_rows(source, session.connection())
        unfinished = select(JobRow).where(states.IS_UNFINISHED, JobRow.parent_id.is_(None))
        for job in session.scalars(unfinished).all():
            reason = "Restored from a backup. Queued again."
            states.enqueue(session, Scope(backend, job.workspace_id), job, reason)
