"""Limit the storage, the queued jobs and the requests of each workspace."""

import time

from sqlalchemy import func, select
from sqlalchemy.orm import Session, aliased

from wholeword_service.access.keys import Caller
from wholeword_service.backend import Scope
from wholeword_service.database.resources import IS_PUBLIC_JOB
from wholeword_service.database.rows import (
    AdviceRow,
    ComparisonRow,
    CorpusRow,
    CountsRow,
    GlossaryRow,
    InputRow,
    JobRow,
    TokenizerRow,
)
from wholeword_service.errors import BusyError, QueueFullError, QuotaError
from wholeword_service.schemas import Workspace
from wholeword_service.schemas.job_kinds import PUBLIC_KINDS


def stored_bytes(session: Session, scope: Scope) -> int:
    sums = [
        select(func.sum(table.stored_bytes)).filter_by(workspace_id=scope.workspace_id)
        for table in (CorpusRow, GlossaryRow, TokenizerRow, ComparisonRow, AdviceRow)
    ]
    counts = select(func.sum(CountsRow.stored_bytes)).join(CorpusRow)
    sums.append(counts.where(CorpusRow.workspace_id == scope.workspace_id))
    totals = session.execute(select(*(each.scalar_subquery() for each in sums))).one()
    return sum(int(total or 0) for total in totals)


def storage_left(session: Session, scope: Scope) -> int:
    return scope.backend.settings.workspace_storage_bytes - stored_bytes(session, scope)


def storage_full(scope: Scope) -> QuotaError:
    return QuotaError(
        f"This would take the workspace past its {scope.backend.settings.workspace_storage_bytes:,} bytes.",
        "Delete corpora or tokenizers, or raise WHOLEWORD_WORKSPACE_STORAGE_BYTES.",
    )


def require_storage(session: Session, scope: Scope, more_bytes: int) -> None:
    if more_bytes > storage_left(session, scope):
        raise storage_full(scope)


def queued_jobs(session: Session, scope: Scope) -> int:
    waiting = select(func.count()).select_from(JobRow).where(IS_PUBLIC_JOB)
    return session.execute(waiting.filter_by(workspace_id=scope.workspace_id, status="queued")).scalar_one()


def queued_uploads(session: Session, scope: Scope) -> int:
    """Count the corpora that wait to be read. One that a queued job needs has been counted with that job."""
    user = aliased(JobRow)
    needed = select(InputRow.input_id).join(user, user.id == InputRow.owner_id)
    needed = needed.where(user.status == "queued", user.kind.in_(list(PUBLIC_KINDS)))
    waiting = select(func.count()).select_from(CorpusRow).join(JobRow, JobRow.id == CorpusRow.job_id)
    own = (CorpusRow.workspace_id == scope.workspace_id, JobRow.status == "queued")
    return session.execute(waiting.where(*own, CorpusRow.id.not_in(needed))).scalar_one()


def require_queue_within_limit(session: Session, scope: Scope) -> None:
    """Call this after queueing work, in the same transaction, which the error then rolls back."""
    limit = scope.backend.settings.workspace_queued_jobs
    if queued_jobs(session, scope) + queued_uploads(session, scope) > limit:
        raise QueueFullError(
            f"The workspace already has {limit:,} queued jobs and uploads, which is its limit.",
            "Wait for some to start, cancel some, or raise WHOLEWORD_WORKSPACE_QUEUED_JOBS.",
        )


def describe_workspace(scope: Scope, caller: Caller) -> Workspace:
    settings = scope.backend.settings
    with scope.reading() as session:
        return Workspace(
            name=caller.workspace,
            read_only=caller.read_only,
            stored_bytes=stored_bytes(session, scope),
            max_stored_bytes=settings.workspace_storage_bytes,
            queued_jobs=queued_jobs(session, scope),
            queued_uploads=queued_uploads(session, scope),
            max_queued_jobs=settings.workspace_queued_jobs,
            max_requests_per_minute=settings.workspace_requests_per_minute,
        )


class RateLimiter:
    """Each workspace has a token bucket that holds a minute's requests. Each API process has its own."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}
        self._seconds_per_request = 60 / per_minute

    def admit(self, workspace_id: str) -> None:
        current_time = time.monotonic()
        level, filled_at = self._buckets.get(workspace_id, (self._per_minute, current_time))
        level = min(level + (current_time - filled_at) / self._seconds_per_request, self._per_minute)
        if level < 1:
            error = BusyError(
                f"The workspace has made more than {self._per_minute:,} requests a minute.",
                "Wait as long as Retry-After says, or raise WHOLEWORD_WORKSPACE_REQUESTS_PER_MINUTE.",
            )
            error.retry_seconds = (1 - level) * self._seconds_per_request
            raise error
        self._buckets[workspace_id] = level - 1, current_time
