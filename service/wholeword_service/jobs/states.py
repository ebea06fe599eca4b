"""Every change of a job's status is made here, and records its event.

A queued job starts running, and then succeeds, fails or is cancelled. A running job is queued again if its
worker is lost or shuts down. A queued job can also be cancelled, and it fails if its corpus cannot be read. A
failed or cancelled job is queued again when it is retried.

Callers hold the job's row lock. For every change but `start`, they take the workspace's lock before it.
"""

from datetime import timedelta
from typing import Any

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from wholeword.errors import WholewordError
from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.engine import now
from wholeword_service.database.rows import CorpusRow, EventRow, InputRow, JobRow, Json
from wholeword_service.jobs.turns import next_turn
from wholeword_service.schemas.common import Failure
from wholeword_service.schemas.job_kinds import JOB_KINDS, READING_SHARE
from wholeword_service.schemas.jobs import UNFINISHED, EventType, JobStatus
from wholeword_service.storage.reservations import discard

IS_UNFINISHED = JobRow.status.in_(UNFINISHED)
COMPILING = (
    "The first jobs after installing wait while Wholeword compiles its inner loops for this machine. "
    "That takes about a minute, or longer on a busy machine, and happens only once."
)
"""A job gets this note, which the dashboard shows until the job's next event."""
_INPUT_ERROR_CODES = ("unreadable_file", "limit_exceeded", "invalid_spec", "storage_quota_exceeded")


def failure_of(error: WholewordError) -> Failure:
    return Failure(code=error.code, message=error.message, fix=error.fix)


def record(session: Session, job: JobRow, event: EventType, message: str) -> None:
    job.event_count += 1
    fields = {"type": event, "stage": job.stage, "message": message, "created_at": now(session)}
    session.add(EventRow(job_id=job.id, id=job.event_count, **fields))


def create(
    session: Session, scope: Scope, kind: str, name: str, request: Json, inputs: list[str], **columns: Any
) -> JobRow:
    columns = {"spec": request, "request": request, "request_id": scope.request_id, **columns}
    job = resources.add(session, scope, JobRow, name, kind=kind, status="queued", **columns)
    resources.add_inputs(session, job.id, inputs)
    enqueue(session, scope, job, "Queued.")
    return job


def enqueue(session: Session, scope: Scope, job: JobRow, reason: str, delay: timedelta = timedelta()) -> None:
    job.status, job.lease_expires_at, job.finished_at, job.error = "queued", None, None, None
    job.stage, job.progress, job.stage_progress = None, 0.0, 0.0
    _drop_parts(session, job)
    record(session, job, "queued", reason)
    _schedule(session, scope, job, delay)


def corpora_of(session: Session, job: JobRow) -> list[CorpusRow]:
    needed = select(CorpusRow).join(InputRow, InputRow.input_id == CorpusRow.id)
    return list(session.scalars(needed.where(InputRow.owner_id == job.id)))


def corpus_read_by(session: Session, job: JobRow) -> CorpusRow | None:
    """Return the corpus whose upload this job reads, if it is such a job."""
    return next((corpus for corpus in corpora_of(session, job) if corpus.job_id == job.id), None)


def _schedule(session: Session, scope: Scope, job: JobRow, delay: timedelta = timedelta()) -> None:
    """Make a message due, unless the job must wait for a corpus. A waiting job takes no worker's slot."""
    corpora = corpora_of(session, job)
    job.messages = 0
    if any(corpus.status == "reading" and corpus.job_id != job.id for corpus in corpora):
        job.lane, job.publish_at, job.stage = None, None, "reading"
    else:
        size = sum(corpus.stored_bytes for corpus in corpora)
        job.lane = JOB_KINDS[job.kind].choose_lane(job.spec, size, scope.backend.settings.short_job_bytes)
        job.turn, job.publish_at, job.stage = next_turn(session, job, job.lane), now(session) + delay, None


def start(session: Session, scope: Scope, job: JobRow) -> None:
    job.started_at = now(session)
    job.status, job.lease_expires_at, job.publish_at = "running", job.started_at + scope.backend.lease, None
    job.attempt += 1
    record(session, job, "running", f"Attempt {job.attempt} started.")


def succeed(session: Session, job: JobRow, result_id: str | None, warnings: list[str]) -> None:
    job.result_id, job.warnings, job.stage, job.progress, job.stage_progress = result_id, warnings, None, 1, 1
    for warning in warnings:
        record(session, job, "warning", warning)
    _finish(session, job, "succeeded", "Done.")


def fail(session: Session, scope: Scope, job: JobRow, failure: Failure) -> None:
    job.error = failure.model_dump()
    _finish(session, job, "failed", f"{failure.message} {failure.fix}")
    if corpus := corpus_read_by(session, job):
        _fail_corpus(session, scope, corpus, failure)


def cancel(session: Session, job: JobRow, reason: str) -> None:
    """Cancel a job. From now on its worker's writes are refused, and the worker stops at its next check."""
    _finish(session, job, "cancelled", reason)


def interrupt(session: Session, scope: Scope, job: JobRow, failure: Failure, delay: timedelta) -> None:
    """Queue a job again after an outage ended its attempt. After too many such attempts, fail it."""
    job.lost_attempts += 1
    if job.lost_attempts < scope.backend.settings.job_attempts:
        enqueue(session, scope, job, f"{failure.message} Queued again.", delay)
    else:
        message = f"{failure.message} It was tried {job.lost_attempts} times."
        fail(session, scope, job, failure.model_copy(update={"message": message}))


def _finish(session: Session, job: JobRow, status: JobStatus, message: str) -> None:
    job.finished_at, job.status, job.lease_expires_at, job.publish_at = now(session), status, None, None
    record(session, job, status, message)
    _drop_parts(session, job)


def _drop_parts(session: Session, job: JobRow) -> None:
    """Delete the jobs that this job has handed parts of its work to."""
    parts = select(JobRow.id).filter_by(parent_id=job.id)
    session.execute(delete(InputRow).where(InputRow.owner_id.in_(parts)))
    session.execute(delete(JobRow).filter_by(parent_id=job.id))


def release_waiting(session: Session, scope: Scope, corpus: CorpusRow) -> None:
    """Schedule the jobs that waited for this corpus, which has just become ready."""
    for job in resources.users_of(session, JobRow, corpus.id, IS_UNFINISHED, JobRow.lane.is_(None)):
        _schedule(session, scope, job)
        job.progress = READING_SHARE


def _fail_corpus(session: Session, scope: Scope, corpus: CorpusRow, failure: Failure) -> None:
    corpus.status, corpus.error = "failed", failure.model_dump()
    # After an outage the upload is kept, so that retrying a job can read it again.
    if failure.code in _INPUT_ERROR_CODES and corpus.upload_prefix:
        discard(session, corpus.upload_prefix)
        corpus.upload_prefix, corpus.stored_bytes = None, 0
    for job in resources.users_of(session, JobRow, corpus.id, IS_UNFINISHED):
        fail(session, scope, job, failure)
