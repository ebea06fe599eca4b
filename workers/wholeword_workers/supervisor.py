"""See one job through: claim it, keep its lease while a runner works, and record any end but success."""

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
from wholeword_workers.runners import Order, Outcome, Runner, RunnerPool

_STOP_SECONDS = 3
"""How long a runner has to notice that its attempt is over, and tidy up, before it is killed."""
_WARMING_SECONDS = 5
"""A runner that takes longer is most likely compiling."""
_COMPILING = "Waiting for the kernels. After installing they are compiled once, which can take a minute."


def _note_compiling(session: Session, job: JobRow) -> None:
    """Callers do not see the job that reads a corpus, so those that wait for it are told."""
    corpus = states.corpus_read_by(session, job)
    for each in resources.users_of(session, JobRow, corpus.id, states.IS_UNFINISHED) if corpus else [job]:
        states.record(session, each, "note", _COMPILING)


class Supervisor:
    def __init__(self, backend: Backend, lane: str) -> None:
        self._backend, self._settings = backend, backend.settings
        # A long job will not miss the seconds that a process takes to start.
        self._runners = RunnerPool(backend.settings, stays_warm=backend.settings.warm_up and lane == "short")
        self._hand_back_at = math.inf
        self._watched: set[Attempt] = set()

    def drain(self, seconds: float) -> None:
        """Start nothing more, and hand back to the queue what is still running after `seconds`."""
        self._hand_back_at = min(self._hand_back_at, time.monotonic() + seconds)

    @property
    def _is_draining(self) -> bool:
        return self._hand_back_at < math.inf

    def close(self) -> None:
        self._runners.close()

    def run(self, job_id: str) -> None:
        """An error here leaves the job to the sweeper, which sends it again or waits out its lease."""
        try:
            if not self._is_draining and (attempt := claim(self._backend, job_id)):
                with log_context(job_id=job_id, attempt=attempt.number, request_id=attempt.scope.request_id):
                    self._see_through(attempt)
        except Exception as error:
            warn("left a job to the sweeper", error, job_id=job_id)

    def _see_through(self, attempt: Attempt) -> None:
        started, scope = time.monotonic(), attempt.scope
        with self._borrow_runner(attempt) as runner:
            log("job started", pid=runner.pid)
            ids = {"workspace_id": scope.workspace_id, "request_id": scope.request_id}
            runner.send(Order(job_id=attempt.job_id, attempt=attempt.number, **ids))
            outcome = self._watch(attempt, runner, started + self._settings.job_deadline_seconds)
            if outcome.is_spent:
                runner.kill()
        if outcome.failure is not None:
            self._record(attempt, outcome.failure, outcome.is_passing)
        log(
            "job ended",
            seconds=round(time.monotonic() - started, 3),
            failure=outcome.failure and outcome.failure.code,
        )
        # Only now, so that a job which waited for this one finds the runner free.
        publish_new(self._backend)
        if outcome.is_spent and not self._is_draining:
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
        explain_at = time.monotonic() + _WARMING_SECONDS
        while (outcome := runner.outcome(min(self._settings.lease_seconds / 4, 0.5))) is None:
            if runner.is_warming and time.monotonic() > explain_at:
                explain_at = math.inf
                self._explain_the_wait(attempt)
            if time.monotonic() > deadline:
                self._record(attempt, self._past_deadline(), is_passing=False)
            elif time.monotonic() > self._hand_back_at:
                self._hand_back(attempt)
            elif self._renew(attempt):
                continue
            stopped = runner.outcome(_STOP_SECONDS)
            return Outcome(is_spent=stopped is None or stopped.is_spent)
        return outcome

    def _explain_the_wait(self, attempt: Attempt) -> None:
        with suppress(SupersededError):
            attempt.commit(_note_compiling)

    def _renew(self, attempt: Attempt) -> bool:
        try:
            return attempt.renew()
        except Exception as error:
            # Work goes on: the sweeper gives a lease of grace once the database is back.
            warn("could not renew a lease", error)
            return True

    def _hand_back(self, attempt: Attempt) -> None:
        why = "The worker is shutting down. Queued again."
        with suppress(SupersededError):
            attempt.commit(lambda session, job: states.enqueue(session, attempt.scope, job, why))

    def _past_deadline(self) -> Failure:
        return Failure(
            code="deadline_exceeded",
            message=f"The job passed its deadline of {self._settings.job_deadline_seconds:g} seconds.",
            fix="Train on less text, or raise WHOLEWORD_JOB_DEADLINE_SECONDS on the workers; then retry it.",
        )

    def _record(self, attempt: Attempt, failure: Failure, is_passing: bool) -> None:
        scope, delay = attempt.scope, timedelta(seconds=self._settings.lease_seconds)
        with suppress(SupersededError):
            if is_passing:
                attempt.commit(lambda session, job: states.interrupt(session, scope, job, failure, delay))
            else:
                attempt.commit(lambda session, job: states.fail(session, scope, job, failure))
