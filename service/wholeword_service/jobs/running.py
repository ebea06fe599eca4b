"""This is the interface between the work of a job and the worker that runs it."""

from collections.abc import Callable
from importlib import import_module
from typing import Protocol, TypeVar

from sqlalchemy.orm import Session

from wholeword.progress import Stage
from wholeword_service.backend import Scope
from wholeword_service.database.rows import JobRow, Json
from wholeword_service.schemas.job_kinds import JOB_KINDS

Result = TypeVar("Result")


class RunningJob(Protocol):
    """This is one attempt at a job, as its work sees it.

    Every method raises once the job has been cancelled, deleted or given to another worker. That stops the
    work, and nothing more is written.
    """

    scope: Scope

    def progress(self, stage: Stage, done: float) -> None:
        """Report the stage and the share of it that is done. This is the engine's `Progress`."""

    def commit(self, write: Callable[[Session, JobRow], Result]) -> Result:
        """Run `write` in a transaction that holds the locks of the workspace and of the job."""

    def finish(self, write: Callable[[Session, JobRow], str | None], warnings: list[str]) -> None:
        """Store the result and mark the job as succeeded, in one transaction. `write` returns its id."""


Work = Callable[[RunningJob, Json], None]
"""The work of a kind takes the request as it was stored, and ends by calling `finish`."""


def load_work(kind: str) -> Work:
    work: Work = import_module(f"wholeword_service.jobs.kinds.{JOB_KINDS[kind].work}").run
    return work
