"""Connect to SQLite or PostgreSQL, for read-only sessions, write transactions and the database's clock."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select, text
from sqlalchemy.orm import Session

from wholeword_service.settings import Settings

DATABASE_FILE = "wholeword.db"
_SQLITE_WAIT_SECONDS = 20
_POOL: dict[str, Any] = {"pool_size": 10, "max_overflow": 10, "pool_timeout": 20, "hide_parameters": True}
_APPLICATION = "wholeword"
_STALL_SHARE = 0.8
"""A frozen process loses its row locks after this share of a lease, so that its job can be taken over."""
_END_STALLED = text("""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND usename = current_user AND application_name = :application
    AND backend_xid IS NOT NULL AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - make_interval(secs => :seconds)
""")


class Database:
    def __init__(self, settings: Settings) -> None:
        if settings.database_url is None:
            self.engine = _sqlite_engine(settings.data_dir / DATABASE_FILE)
        else:
            self.engine = _postgresql_engine(settings.database_url.get_secret_value(), settings.lease_seconds)
        self._stall_seconds = settings.lease_seconds * _STALL_SHARE
        self._writer = self.engine.execution_options(writes=True)
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """Open a session for reading. It holds no transaction, so it blocks nobody however long it lasts."""
        with Session(self.engine if self.engine.name == "sqlite" else self._reader) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Open a transaction that commits on leaving. SQLite has one writer at a time, so keep it short."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    @contextmanager
    def migrating(self) -> Iterator[Connection]:
        """Open a transaction in which tables may be altered.

        SQLite alters a table by copying it and dropping the original. With foreign keys on, that would delete
        every row that refers to the table. They can be turned off only before the transaction begins.
        """
        with self._writer.connect() as connection:
            if self.engine.name == "sqlite":
                connection.connection.cursor().execute("PRAGMA foreign_keys = OFF")
                # The connection is then closed at the end, and never goes back to the pool.
                connection.detach()
            with connection.begin():
                allow_pauses(connection)
                yield connection

    def end_stalled_transactions(self) -> int:
        """End the transactions of frozen processes, and return their number.

        PostgreSQL's own timeout misses a client that stops in a batch of inserts, or just after one.
        """
        if self.engine.name == "sqlite":
            return 0
        with self.reading() as session:
            values = {"application": _APPLICATION, "seconds": self._stall_seconds}
            return len(session.execute(_END_STALLED, values).all())

    def erase_deleted(self) -> None:
        """Truncate SQLite's write-ahead log, which keeps old pages and so deleted text."""
        if self.engine.name == "sqlite":
            with self.engine.connect() as connection:
                # A checkpoint blocks writers while it waits for readers, and a backup reads for a long time.
                connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
                try:
                    connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_SQLITE_WAIT_SECONDS * 1000}")


def allow_pauses(connection: Connection) -> None:
    """Let this transaction last long, without being taken for that of a frozen process."""
    if connection.dialect.name == "postgresql":
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
        connection.execute(text(f"SET LOCAL application_name = '{_APPLICATION} maintenance'"))


def now(session: Session) -> datetime:
    """Return the database's time, so that leases hold between machines whose clocks differ."""
    if session.connection().dialect.name == "sqlite":
        return datetime.now(UTC)
    # Unlike SQL's now(), this clock advances inside a transaction that had to wait for a lock.
    current_time: datetime = session.execute(select(func.clock_timestamp())).scalar_one()
    return current_time.astimezone(UTC)


def _sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _SQLITE_WAIT_SECONDS, "isolation_level": None},
        **_POOL,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, _: Any) -> None:
        # Deleting then gives the space back to the disk. Only a new file can take this setting.
        if not path.stat().st_size:
            connection.execute("PRAGMA auto_vacuum = FULL")
        use_write_ahead_log(connection)
        connection.execute("PRAGMA foreign_keys = ON")
        # What a user deletes must not linger in the file's free pages.
        connection.execute("PRAGMA secure_delete = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # By default SQLite takes the lock at the first write, and so loses read-modify-write updates.
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    return engine


def use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # Changing the mode ignores the busy timeout, so two processes that open a new file must take turns.
    deadline = time.monotonic() + _SQLITE_WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _postgresql_engine(url: str, lease_seconds: float) -> Engine:
    idle_milliseconds = int(lease_seconds * _STALL_SHARE * 1000)
    engine = create_engine(
        make_url(url).set(drivername="postgresql+psycopg"),
        connect_args={"connect_timeout": 3, "tcp_user_timeout": 30_000, "application_name": _APPLICATION},
        pool_pre_ping=True,
        **_POOL,
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: Any) -> None:
        connection.execute(f"SET idle_in_transaction_session_timeout = {idle_milliseconds}")
        connection.commit()

    return engine
