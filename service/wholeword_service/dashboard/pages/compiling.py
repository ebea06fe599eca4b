"""Find out whether a workspace's jobs wait for the kernels, so that a page can explain the wait."""

from sqlalchemy import select

from wholeword_service.backend import Scope
from wholeword_service.database.rows import EventRow, JobRow
from wholeword_service.jobs.states import COMPILING


def compiling_notices(scope: Scope) -> list[str]:
    """Return the note on compiling if it is a running job's latest event. Queued jobs wait for it too."""
    latest = select(EventRow.message).join(JobRow, JobRow.id == EventRow.job_id)
    latest = latest.where(EventRow.id == JobRow.event_count, EventRow.message == COMPILING)
    running = latest.where(JobRow.workspace_id == scope.workspace_id, JobRow.status == "running")
    with scope.reading() as session:
        return list(session.scalars(running.limit(1)))
