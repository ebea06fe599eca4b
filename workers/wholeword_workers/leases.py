"""A worker holds a job by a lease.

It claims the job by compare-and-set and renews the lease by heartbeat. Every write is fenced by the attempt's
number.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from wholeword_service.backend import Backend, Scope
from wholeword_service.database.engine import now
from wholeword_service.database.rows import JobRow
from wholeword_service.jobs import states
from wholeword_service.jobs.turns import next_to_start
from wholeword_service.logs import warn
from wholeword_service.outages import is_database_down

Result = TypeVar("Result")

_COMMIT_RETRY_LEASES = 4


class SupersededError(Exception):
    """The job was cancelled, deleted or given to another worker, so this attempt may write nothing."""


@dataclass(frozen=True)
class Attempt:
    scope: Scope
    job_id: str
    number: int

    @property
    def _fence(self) -> dict[str, Any]:
        return {"id": self.job_id, "status": "running", "attempt": self.number}

    def renew(self) -> bool:
        """Extend the lease, and return whether the job still belongs to this attempt."""
        with self.scope.backend.database.writing() as session:
            expires_at = now(session) + self.scope.backend.lease
            renewal = update(JobRow).filter_by(**self._fence).values(lease_expires_at=expires_at)
            return session.scalar(renewal.returning(JobRow.id)) is not None

    def hold(self, session: Session) -> JobRow:
        """Lock the job's row for the rest of the transaction."""
        job = session.scalar(select(JobRow).filter_by(**self._fence).with_for_update())
        if job is None:
            raise SupersededError
        return job

    @contextmanager
    def fenced(self) -> Iterator[tuple[Session, JobRow]]:
        with self.scope.changing() as session:
            yield session, self.hold(session)

    def commit(self, write: Callable[[Session, JobRow], Result]) -> Result:
        """Run `write` in a fenced transaction. Retry while the database restarts, to save hours of work."""
        deadline = time.monotonic() + _COMMIT_RETRY_LEASES * self.scope.backend.settings.lease_seconds
        while True:
            try:
                with self.fenced() as (session, job):
                    return write(session, job)
            except Exception as error:
                if not is_database_down(error) or time.monotonic() > deadline:
                    raise
                warn("could not commit; trying again", error)
                time.sleep(0.5)


def claim(backend: Backend, lane: str) -> Attempt | None:
    """Start an attempt at the job whose turn it is. Return `None` if no job waits in the lane."""
    while True:
        with backend.database.writing() as session:
            if (job_id := next_to_start(session, lane)) is None:
                return None
            # Another worker may have claimed it meanwhile, and then the next job's turn has come.
            if job := session.scalar(
                select(JobRow).filter_by(id=job_id, status="queued", lane=lane).with_for_update()
            ):
                scope = Scope(backend, job.workspace_id, job.request_id)
                states.start(session, scope, job)
                return Attempt(scope, job.id, job.attempt)
