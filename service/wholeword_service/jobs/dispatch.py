"""Tell the workers about queued jobs. The row is the truth, so a lost or duplicate message does no harm."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, func, select

from wholeword_service.backend import Backend
from wholeword_service.database.engine import now
from wholeword_service.database.rows import JobRow
from wholeword_service.logs import warn
from wholeword_service.schemas.job_kinds import LANES

_MAX_DOUBLINGS = 4
_BATCH = 200


def publish_new(backend: Backend) -> None:
    """Send messages for newly committed jobs. This never raises: the sweeper sends whatever it could not."""
    try:
        _publish(backend, JobRow.messages == 0)
    except Exception as error:
        warn("could not publish; the sweeper will", error)


def publish_missing(backend: Backend) -> None:
    """Send messages again if a lane has fewer messages than queued jobs, as after a flush or a kill."""
    for lane in LANES:
        with backend.database.reading() as session:
            queued = select(func.count()).select_from(JobRow).filter_by(status="queued", lane=lane)
            waiting = session.execute(queued).scalar_one()
        if waiting:
            has_lost_messages = backend.broker.depth(lane) < waiting
            _publish(backend, JobRow.lane == lane, *([] if has_lost_messages else [JobRow.messages == 0]))


def _publish(backend: Backend, *where: ColumnElement[bool]) -> None:
    for job in _claim_due(backend, where):
        backend.broker.publish(job.id, str(job.lane))


def _claim_due(backend: Backend, where: Sequence[ColumnElement[bool]]) -> Sequence[JobRow]:
    """Return the jobs whose message is due, and postpone their next one.

    This commits before any message is sent, so that no lock is held while the broker hangs.
    """
    with backend.database.writing() as session:
        current_time = now(session)
        due = select(JobRow).where(JobRow.status == "queued", JobRow.publish_at <= current_time, *where)
        jobs = session.scalars(due.order_by(JobRow.id).limit(_BATCH).with_for_update(skip_locked=True)).all()
        for job in jobs:
            pause = backend.settings.lease_seconds / 4 * 2 ** min(job.messages, _MAX_DOUBLINGS)
            job.publish_at, job.messages = current_time + timedelta(seconds=pause), job.messages + 1
    return jobs
