"""Follow, cancel and retry jobs."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from wholeword_service.access.quotas import require_queue_within_limit
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency, create_once
from wholeword_service.database.rows import (
    ComparisonRow,
    CorpusRow,
    EventRow,
    GlossaryRow,
    JobRow,
    TokenizerRow,
)
from wholeword_service.errors import ConflictError, NotFoundError
from wholeword_service.jobs import states
from wholeword_service.jobs.dispatch import publish_new
from wholeword_service.resources.deleting import delete_resource
from wholeword_service.schemas import Deletion, Job, JobEvent, JobQuery, Page
from wholeword_service.schemas.job_kinds import JOB_KINDS, READING_SHARE

_INPUT_TABLES = {table.prefix: table for table in (CorpusRow, GlossaryRow, TokenizerRow)}


def _describe(session: Session, row: JobRow) -> Job:
    result = JOB_KINDS[row.kind].result
    fields = {
        **vars(row),
        "tokenizer_id": row.result_id if result == TokenizerRow.__tablename__ else None,
        "comparison_id": row.result_id if result == ComparisonRow.__tablename__ else None,
    }
    if row.status == "queued" and row.lane is None:
        readers = [corpus.job_id for corpus in states.corpora_of(session, row)]
        done = session.scalar(select(func.avg(JobRow.stage_progress)).where(JobRow.id.in_(readers))) or 0.0
        fields |= {"stage_progress": done, "progress": done * READING_SHARE}
    return Job.model_validate(fields)


def get_job(scope: Scope, job_id: str) -> Job:
    with scope.reading() as session:
        return _describe(session, resources.find(session, scope, JobRow, job_id))


def list_jobs(scope: Scope, query: JobQuery | None = None) -> Page[Job]:
    query = query or JobQuery()
    with scope.reading() as session:
        rows, has_more = resources.find_page(
            session, scope, JobRow, query, status=query.status, kind=query.kind
        )
        return Page(data=[_describe(session, row) for row in rows], has_more=has_more)


def list_events(scope: Scope, job_id: str, after: int = 0, limit: int = 100) -> Page[JobEvent]:
    """List a job's events, the oldest first."""
    with scope.reading() as session:
        job = resources.find(session, scope, JobRow, job_id)
        later = select(EventRow).where(EventRow.job_id == job.id, EventRow.id > after)
        rows = session.scalars(later.order_by(EventRow.id).limit(limit + 1)).all()
        return Page(
            data=[JobEvent.model_validate(vars(row)) for row in rows[:limit]], has_more=len(rows) > limit
        )


def rename_job(scope: Scope, job_id: str, name: str) -> Job:
    resources.rename(scope, JobRow, job_id, name)
    return get_job(scope, job_id)


def delete_job(scope: Scope, job_id: str) -> Deletion:
    return delete_resource(scope, JobRow, job_id)


def cancel_job(scope: Scope, job_id: str) -> Job:
    with scope.changing() as session:
        job = resources.find(session, scope, JobRow, job_id, lock=True)
        if job.finished_at is None:
            states.cancel(session, job, "Cancelled.")
        elif job.status != "cancelled":
            raise ConflictError(f"The job has already {job.status}.", "There is nothing left to cancel.")
    return get_job(scope, job_id)


def retry_job(scope: Scope, job_id: str, idempotency: Idempotency | None = None) -> Job:
    """Run a failed or cancelled job again, under the same id."""
    with scope.changing() as session:
        job = resources.find(session, scope, JobRow, job_id, lock=True)
        create_once(session, scope, idempotency, lambda: _retry(session, scope, job))
    publish_new(scope.backend)
    return get_job(scope, job_id)


def _retry(session: Session, scope: Scope, job: JobRow) -> str:
    if job.status not in ("failed", "cancelled"):
        raise ConflictError(
            f"The job's status is {job.status}.",
            "Only a failed or cancelled job can be retried; submit a new one.",
        )
    for input_id in resources.inputs_of(session, job.id):
        try:
            needed = resources.find(session, scope, _INPUT_TABLES[input_id[:3]], input_id)
        except NotFoundError:
            raise ConflictError(
                f"The job needs {input_id}, which was deleted.", "Submit a new job."
            ) from None
        if isinstance(needed, CorpusRow) and needed.status == "failed":
            _read_again(session, scope, needed)
    job.lost_attempts, job.started_at = 0, None
    states.enqueue(session, scope, job, "Retried.")
    require_queue_within_limit(session, scope)
    return job.id


def _read_again(session: Session, scope: Scope, corpus: CorpusRow) -> None:
    if corpus.upload_prefix is None:
        raise unreadable(corpus)
    reader = session.get_one(JobRow, corpus.job_id, with_for_update=True)
    corpus.status, corpus.error, reader.lost_attempts = "reading", None, 0
    states.enqueue(session, scope, reader, "Retried.")


def unreadable(corpus: CorpusRow) -> ConflictError:
    error = corpus.error or {}
    return ConflictError(f"The corpus {corpus.id} could not be read. {error['message']}", error["fix"])
