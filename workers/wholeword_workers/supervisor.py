"""Supervise a job: claim it, renew its lease while a runner works, and record any end other than success."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy.orm import Session

from wholeword_service.backend import Backend
from wholeword_service.database import resources
from wholeword_service.database.rows import JobRow
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.logs import log, log_context, warn
from wholeword_service.schemas import Failure
from wholeword_workers.leases import Attempt, SupersededError, claim
from wholeword_workers.runners import Assignment, Outcome, Runner, RunnerPool

_STOP_SECONDS = 3
"""A runner has this long to notice that its attempt is over and to clean up, before it is killed."""
_WARMING_SECONDS = 5
"""A runner that takes longer than this to warm up is most likely compiling."""


def _note_compiling(session: Session, job: JobRow) -> None:
    """Explain the wait in the job's log. Callers never see a reading job, so those behind it are told too."""
    corpus = states.corpus_read_by(session, job)
    waiting = resources.users_of(session, JobRow, corpus.id, states.IS_UNFINISHED) if corpus else []
    for each in {job, *waiting}:
        states.record(session, each, "note", states.COMPILING)


class Supervisor:
    def __init__(self, backend: Backend, lane: str) -> None:
        self._backend, self._settings, self._lane = backend, backend.settings, lane
        # Only the short lane stays warm. For a long job, the seconds that a process takes to start do not
        # matter.
        self._runners = RunnerPool(backend.settings, stays_warm=backend.settings.warm_up and lane == "short")
        self._requeue_at = math.inf
        self._watched: set[Attempt] = set()

    def drain(self, seconds: float) -> None:
        """Start no more jobs, and requeue those that are still running after `seconds`."""
        self._requeue_at = min(self._requeue_at, time.monotonic() + seconds)

    @property
    def _is_draining(self) -> bool:
        return self._requeue_at < math.inf

    def close(self) -> None:
        self._runners.close()

    def run_next(self) -> None:
        """Run the next job. After an error here, the sweeper sends a message or waits out the lease."""
        job_id = None
        try:
            if not self._is_draining and (attempt := claim(self._backend, self._lane)):
                job_id = attempt.job_id
                with log_context(job_id=job_id, attempt=attempt.number, request_id=attempt.scope.request_id):
                    self._supervise(attempt)
        except Exception as error:
            warn("left a job to the sweeper", error, job_id=job_id)

    def _supervise(self, attempt: Attempt) -> None:
        started, scope = time.monotonic(), attempt.scope
        with self._borrow_runner(attempt) as runner:
            log("job started", pid=runner.pid)
            ids = {"workspace_id": scope.workspace_id, "request_id": scope.request_id}
            runner.send(Assignment(job_id=attempt.job_id, attempt=attempt.number, **ids))
            outcome = self._watch(attempt, runner, started + self._settings.job_deadline_seconds)
            if outcome.needs_restart:
                runner.kill()
        if outcome.failure is not None:
            self._record(attempt, outcome.failure, outcome.is_transient)
        log(
            "job ended",
            seconds=round(time.monotonic() - started, 3),
            failure=outcome.failure and outcome.failure.code,
        )
        # Messages are sent only now, so that a job which waited for this one finds the runner free.
        publish_new(self._backend)
        if outcome.needs_restart and not self._is_draining:
            self._runners.keep_one_warm()

    @contextmanager
    def _borrow_runner(self, attempt: Attempt) -> Iterator[Runner]:
        # A caller can see a job end, and send the next, a moment before its warm runner is free.
        one_has_ended = not all(map(self._renew, self._watched.copy()))
        self._watched.add(attempt)
        try:
            with self._runners.borrow(min(self._settings.lease_seconds / 4, 2) * one_has_ended) as runner:
                yield runner
        finally:
            self._watched.discard(attempt)

    def _watch(self, attempt: Attempt, runner: Runner, deadline: float) -> Outcome:
        report_at = time.monotonic() + _WARMING_SECONDS
        while (outcome := runner.outcome(min(self._settings.lease_seconds / 4, 0.5))) is None:
            if runner.is_warming and time.monotonic() > report_at:
                report_at = math.inf
                self._report_compiling(attempt)
            if time.monotonic() > deadline:
                self._record(attempt, self._past_deadline(), is_transient=False)
            elif time.monotonic() > self._requeue_at:
                self._requeue(attempt)
            elif self._renew(attempt):
                continue
            stopped = runner.outcome(_STOP_SECONDS)
            return Outcome(needs_restart=stopped is None or stopped.needs_restart)
        return outcome

    def _report_compiling(self, attempt: Attempt) -> None:
        with suppress(SupersededError):
            attempt.commit(_note_compiling)

    def _renew(self, attempt: Attempt) -> bool:
        try:
            return attempt.renew()
        except Exception as error:
            # The work goes on, since the sweeper allows one more lease once the database is back.
            warn("could not renew a lease", error)
            return True

    def _requeue(self, attempt: Attempt) -> None:
        reason = "The worker is shutting down. Queued again."
        with suppress(SupersededError):
            attempt.commit(lambda session, job: states.enqueue(session, attempt.scope, job, reason))

    def _past_deadline(self) -> Failure:
        return Failure(
            code="deadline_exceeded",
            message=f"The job passed its deadline of {self._settings.job_deadline_seconds:g} seconds.",
            fix="Train on less text, or raise WHOLEWORD_JOB_DEADLINE_SECONDS on the workers; then retry it.",
        )

    def _record(self, attempt: Attempt, failure: Failure, is_transient: bool) -> None:
        scope, delay = attempt.scope, timedelta(seconds=self._settings.lease_seconds)
        with suppress(SupersededError):
            if is_transient:
                attempt.commit(lambda session, job: states.interrupt(session, scope, job, failure, delay))
            else:
                attempt.commit(lambda session, job: states.fail(session, scope, job, failure))
