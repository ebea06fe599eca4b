"""Write the engine's progress to the job's row from a thread, so that no kernel waits for the database."""

import threading
from collections.abc import Callable
from typing import Any, Self

from numba.core import event
from sqlalchemy.orm import Session

from wholeword.progress import Stage
from wholeword_service.database.rows import JobRow
from wholeword_service.jobs import states
from wholeword_service.jobs.running import Result
from wholeword_service.logs import warn
from wholeword_service.schemas.job_kinds import JOB_KINDS
from wholeword_service.schemas.jobs import EventType
from wholeword_workers.leases import Attempt, SupersededError

_WRITE_INTERVAL_SECONDS = 0.2


class Reporter(event.Listener):  # type: ignore[misc]
    """This is the `RunningJob` that a runner gives to the work of a job. It also listens to Numba."""

    def __init__(self, attempt: Attempt, kind: str) -> None:
        self.attempt, self.scope, self.kind = attempt, attempt.scope, kind
        self._events: dict[tuple[EventType, Stage | None, str], None] = {}
        self._events_logged = 0
        self._latest: tuple[Stage, float] | None = None
        self._is_superseded = False
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._write_periodically, daemon=True)

    def __enter__(self) -> Self:
        event.register("numba:compile", self)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        event.unregister("numba:compile", self)
        self._closed.set()

    def on_start(self, _: Any) -> None:
        """Say once in each stage that it compiles kernels, as a runner does that was not warmed up."""
        self._events["note", self._latest[0] if self._latest else None, states.COMPILING] = None

    def on_end(self, _: Any) -> None:
        """Do nothing, since the stage may compile another kernel."""

    def progress(self, stage: Stage, done: float) -> None:
        if self._is_superseded:
            raise SupersededError
        self._events["stage", stage, f"{stage.capitalize()}."] = None
        self._latest = stage, min(max(float(done), 0), 1)

    def commit(self, write: Callable[[Session, JobRow], Result]) -> Result:
        return self.attempt.commit(write)

    def finish(self, write: Callable[[Session, JobRow], str | None], warnings: list[str]) -> None:
        self._closed.set()
        self._thread.join()

        def write_all(session: Session, job: JobRow) -> None:
            self._write(session, job)
            states.succeed(session, job, write(session, job), warnings)

        self.attempt.commit(write_all)

    def _write_periodically(self) -> None:
        while not self._closed.wait(_WRITE_INTERVAL_SECONDS):
            try:
                with self.scope.backend.database.writing() as session:
                    logged = self._write(session, self.attempt.hold(session))
                self._events_logged = logged
            except SupersededError:
                self._is_superseded = True
                return
            except Exception as error:
                warn("could not record progress", error)
                self._closed.wait(1)

    def _write(self, session: Session, job: JobRow) -> int:
        """Write the latest progress and new events. Return how many events are logged once this commits."""
        latest, events = self._latest, list(self._events)
        for kind, job.stage, message in events[self._events_logged :]:
            states.record(session, job, kind, message)
        if latest is not None:
            job.stage, job.stage_progress = latest
            job.progress = max(job.progress, JOB_KINDS[self.kind].progress_at(*latest))
        return len(events)
