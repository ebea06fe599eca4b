"""A backend holds a process's connections. A scope confines them to one workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from wholeword_service.access.recording import Accesses
from wholeword_service.broker import Broker
from wholeword_service.database.engine import Database
from wholeword_service.database.rows import WorkspaceRow
from wholeword_service.errors import SetupError
from wholeword_service.settings import Settings
from wholeword_service.storage.stores import Storage, open_storage

DEFAULT_WORKSPACE = "default"
DEFAULT_WORKSPACE_ID = "wsp_" + "0" * 26


class Backend:
    """A backend connects to the database, the broker and the storage that the settings name."""

    def __init__(self, settings: Settings) -> None:
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise SetupError(
                f"The data folder {settings.data_dir} cannot be made: {error.strerror}.",
                "Name another with --data-dir or WHOLEWORD_DATA_DIR.",
            ) from None
        self.settings = settings
        self.limits = settings.limits
        self.lease = timedelta(seconds=settings.lease_seconds)
        self.database = Database(settings)
        self.broker = Broker(settings)

    @cached_property
    def storage(self) -> Storage:
        return open_storage(self.settings)

    def close(self) -> None:
        self.broker.close()
        self.database.engine.dispose()


@dataclass(frozen=True)
class Scope:
    """Every query takes a scope first, and can reach nothing outside the scope's workspace."""

    backend: Backend
    workspace_id: str = DEFAULT_WORKSPACE_ID
    request_id: str | None = None
    accesses: Accesses = field(default_factory=Accesses, compare=False)

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.backend.database.reading() as session:
            yield session

    @contextmanager
    def changing(self) -> Iterator[Session]:
        """Open a transaction that holds the workspace's lock.

        Whatever adds, ends or deletes a resource takes this lock first. So quotas are exact, a deletion
        cannot interleave with a job's finish, and row locks are never taken in conflicting orders.
        """
        with self.backend.database.writing() as session:
            session.execute(
                select(WorkspaceRow.id).filter_by(id=self.workspace_id).with_for_update(key_share=True)
            )
            self.accesses.note_changes_of(session)
            yield session
