"""Clean up after crashes: jobs whose worker is gone, stale locks, lost messages, and orphaned files.

Every worker sweeps. Each step locks or skips its rows, so concurrent sweeps are safe.
"""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete, select

from wholeword_service.backend import Backend, Scope
from wholeword_service.database.columns import new_id
from wholeword_service.database.engine import now
from wholeword_service.database.rows import IdempotencyRow, JobRow, SignInRow, WorkerRow
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_missing
from wholeword_service.logs import log, warn
from wholeword_service.schemas import Failure
from wholeword_service.storage.reservations import delete_expired
from wholeword_service.storage.scratch import remove_abandoned_scratch

_LOST = Failure(
    code="worker_lost",
    message="The worker that ran the job stopped answering.",
    fix="Check the workers' logs and memory, then retry the job.",
)


class Sweeper:
    def __init__(self, backend: Backend, lane: str) -> None:
        self._backend, self._lane, self._id = backend, lane, new_id("wrk")
        self._lease_seconds = backend.settings.lease_seconds
        # These are wall times, since the monotonic clock stands still while a laptop sleeps.
        self._connected_since = self._last_contact = time.time()
        self._stopped = threading.Event()
        # Each step has its own thread, so that a lock, a broker or a storage that hangs blocks no other step.
        self._threads = [
            threading.Thread(target=self._repeat, args=(step,), daemon=True)
            for step in (self._sweep_rows, self._sweep_locks, self._sweep_messages, self._sweep_files)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._threads[0].join(2)
        with suppress(Exception), self._backend.database.writing() as session:
            session.execute(delete(WorkerRow).filter_by(id=self._id))

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopped.is_set():
            try:
                step()
            except Exception as error:
                warn("could not sweep", error, step=step.__name__)
            self._stopped.wait(min(self._lease_seconds / 4, 2))

    @property
    def _can_trust_leases(self) -> bool:
        """Tell whether the database has been reachable for a whole lease.

        After an outage or a laptop's sleep every lease looks expired, so their holders get that long to renew
        them.
        """
        current_time = time.time()
        is_connected = current_time - self._last_contact < self._lease_seconds / 2
        return is_connected and current_time - self._connected_since > self._lease_seconds

    def _sweep_rows(self) -> None:
        with self._backend.database.writing() as session:
            current_time = now(session)
            expires_at = current_time + self._backend.lease
            session.merge(
                WorkerRow(id=self._id, host=socket.gethostname(), lane=self._lane, expires_at=expires_at)
            )
            for table in (WorkerRow, IdempotencyRow, SignInRow):
                session.execute(delete(table).where(table.expires_at < current_time))
        if time.time() - self._last_contact > self._lease_seconds / 2:
            self._connected_since = time.time()
        self._last_contact = time.time()
        if self._can_trust_leases:
            requeue_lost(self._backend)

    def _sweep_locks(self) -> None:
        if ended := self._backend.database.end_stalled_transactions():
            log("ended stalled transactions", count=ended)

    def _sweep_messages(self) -> None:
        publish_missing(self._backend)
        self._backend.broker.forget_delivered()

    def _sweep_files(self) -> None:
        remove_abandoned_scratch(self._backend.settings)
        delete_expired(self._backend, only_discarded=not self._can_trust_leases)


def requeue_lost(backend: Backend) -> None:
    with backend.database.reading() as session:
        has_lapsed = (JobRow.status == "running", JobRow.lease_expires_at < now(session))
        lapsed = session.execute(select(JobRow.id, JobRow.workspace_id).where(*has_lapsed)).all()
    for job_id, workspace_id in lapsed:
        with (scope := Scope(backend, workspace_id)).changing() as session:
            still_lapsed = select(JobRow).where(JobRow.id == job_id, *has_lapsed)
            if job := session.scalar(still_lapsed.with_for_update(skip_locked=True)):
                states.interrupt(session, scope, job, _LOST, timedelta())
                log("job lost its worker", job_id=job_id, attempt=job.attempt, status=job.status)
