"""Keep storage and rows in step, though no transaction spans both.

Whoever writes files first reserves their prefix with a row, and drops that row in the transaction that
records the files. Whoever deletes a record discards its prefix in the same transaction. So some row names
every stored file at all times, and the sweeper removes only what it is told to, never what it fails to find.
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
        """Call inside the transaction that records the prefix."""
        row = session.get(ReservationRow, self.prefix, with_for_update=True)
        if row is None or row.discarded:
            raise UnavailableError("The files were swept away while the database was down.", "Try again.")
        session.delete(row)
        self.kept = True
        return self.prefix


@contextmanager
def reserve(backend: Backend, corpus_id: str, purpose: str) -> Iterator[Reservation]:
    """A new prefix, so that no two attempts write the same key. Unless it is kept, leaving empties it."""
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
    """A commit that seemed to fail may have gone through. In doubt the files stay; an unkept row expires."""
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
    empty(backend, prefix)


def discard(session: Session, prefix: str) -> None:
    """Have a prefix emptied, if this transaction commits."""
    session.merge(ReservationRow(prefix=prefix, expires_at=now(session), discarded=True))


def empty(backend: Backend, prefix: str) -> bool:
    """Empty a discarded prefix now. If that fails, its row stays for the sweeper."""
    try:
        backend.storage.delete_prefix(prefix)
        with backend.database.writing() as session:
            session.execute(delete(ReservationRow).filter_by(prefix=prefix))
    except Exception as error:
        warn("could not remove stored files", error, prefix=prefix)
        return False
    return True


def empty_expired(backend: Backend, only_discarded: bool = False) -> None:
    with backend.database.writing() as session:
        expired = select(ReservationRow).where(ReservationRow.expires_at <= now(session)).limit(100)
        expired = expired.filter_by(discarded=True) if only_discarded else expired
        rows = session.scalars(expired.with_for_update(skip_locked=True)).all()
        for row in rows:
            row.discarded = True
    for row in rows:
        if not empty(backend, row.prefix):
            return
