"""Keep storage and rows consistent, although no transaction spans both.

Whoever writes files first reserves their prefix with a row, and drops that row in the transaction that
records the files. Whoever deletes a record discards its prefix in the same transaction. So some row names
every stored file at all times. The sweeper deletes only the prefixes that a row tells it to, never files for
which it merely finds no row.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from wholeword_service.backend import Backend
from wholeword_service.database.engine import now
from wholeword_service.database.rows import ReservationRow
from wholeword_service.errors import UnavailableError
from wholeword_service.logs import warn


def corpus_prefix(corpus_id: str) -> str:
    return f"corpora/{corpus_id}"


@dataclass
class Reservation:
    prefix: str
    kept: bool = False

    def key(self, name: int | str) -> str:
        return f"{self.prefix}/{name}"

    def keep(self, session: Session) -> str:
        """Keep the files, and return their prefix. Call this in the transaction that records the prefix."""
        row = session.get(ReservationRow, self.prefix, with_for_update=True)
        if row is None or row.discarded:
            raise UnavailableError("The files were swept away while the database was down.", "Try again.")
        session.delete(row)
        self.kept = True
        return self.prefix


@contextmanager
def reserve(backend: Backend, corpus_id: str, purpose: str) -> Iterator[Reservation]:
    """Reserve a new prefix, so that no two attempts write the same key.

    Leaving deletes it unless it is kept.
    """
    reservation = Reservation(f"{corpus_prefix(corpus_id)}/{purpose}-{secrets.token_hex(6)}")
    with backend.database.writing() as session:
        expires_at = now(session) + backend.lease
        session.add(ReservationRow(prefix=reservation.prefix, expires_at=expires_at, discarded=False))
    left = threading.Event()
    threading.Thread(target=_renew, args=(backend, reservation.prefix, left), daemon=True).start()
    try:
        yield reservation
    except BaseException:
        reservation.kept = reservation.kept and not _was_rolled_back(backend, reservation.prefix)
        raise
    finally:
        left.set()
        if not reservation.kept:
            _abandon(backend, reservation.prefix)


def _was_rolled_back(backend: Backend, prefix: str) -> bool:
    """Tell whether a commit that raised was really rolled back, since it may have gone through.

    When in doubt the files stay. If the reservation's row is still there, it expires and the sweeper deletes
    them.
    """
    with suppress(Exception), backend.database.writing() as session:
        return session.get(ReservationRow, prefix, with_for_update=True) is not None
    return False


def _renew(backend: Backend, prefix: str, left: threading.Event) -> None:
    while not left.wait(backend.settings.lease_seconds / 4):
        try:
            with backend.database.writing() as session:
                held = update(ReservationRow).filter_by(prefix=prefix, discarded=False)
                session.execute(held.values(expires_at=now(session) + backend.lease))
        except Exception as error:
            warn("could not renew a reservation", error)


def _abandon(backend: Backend, prefix: str) -> None:
    try:
        with backend.database.writing() as session:
            discard(session, prefix)
    except Exception as error:
        warn("could not discard a reservation", error)
    delete_files(backend, prefix)


def discard(session: Session, prefix: str) -> None:
    """Mark a prefix for deletion, which happens only if this transaction commits."""
    session.merge(ReservationRow(prefix=prefix, expires_at=now(session), discarded=True))


def delete_files(backend: Backend, prefix: str) -> bool:
    """Delete a discarded prefix's files now. If that fails, return False and leave the row to the sweeper."""
    try:
        backend.storage.delete_prefix(prefix)
        with backend.database.writing() as session:
            session.execute(delete(ReservationRow).filter_by(prefix=prefix))
    except Exception as error:
        warn("could not remove stored files", error, prefix=prefix)
        return False
    return True


def delete_expired(backend: Backend, only_discarded: bool = False) -> None:
    with backend.database.writing() as session:
        expired = select(ReservationRow).where(ReservationRow.expires_at <= now(session)).limit(100)
        expired = expired.filter_by(discarded=True) if only_discarded else expired
        rows = session.scalars(expired.with_for_update(skip_locked=True)).all()
        for row in rows:
            row.discarded = True
    for row in rows:
        if not delete_files(backend, row.prefix):
            return
