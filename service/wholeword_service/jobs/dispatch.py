"""Tell the workers of queued jobs. The row is the truth, so a lost or doubled message does no harm."""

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
    """Call after committing a job. It never raises: what it cannot send, the sweeper sends later."""
    try:
        _publish(backend, JobRow.messages == 0)
    except Exception as error:
        warn("could not publish; the sweeper will", error)


def publish_missing(backend: Backend) -> None:
    """Send again where a queue holds fewer messages than it has jobs, as after a flush or a kill."""
    for lane in LANES:
        with backend.database.reading() as session:
            queued = select(func.count()).select_from(JobRow).filter_by(status="queued", lane=lane)
            waiting = session.execute(queued).scalar_one()
        if waiting:
            is_short = backend.broker.depth(lane) < waiting
            _publish(backend, JobRow.lane == lane, *([] if is_short else [JobRow.messages == 0]))


def _publish(backend: Backend, *where: ColumnElement[bool]) -> None:
    for job in _take_due(backend, where):
        backend.broker.publish(job.id, str(job.lane))


def _take_due(backend: Backend, where: Sequence[ColumnElement[bool]]) -> Sequence[JobRow]:
    """The next message is put off before this one is sent, so that no lock is held while the broker hangs."""
    with backend.database.writing() as session:
        moment = now(session)
        due = select(JobRow).where(JobRow.status == "queued", JobRow.publish_at <= moment, *where)
        jobs = session.scalars(due.order_by(JobRow.id).limit(_BATCH).with_for_update(skip_locked=True)).all()
        for job in jobs:
            pause = backend.settings.lease_seconds / 4 * 2 ** min(job.messages, _MAX_DOUBLINGS)
            job.publish_at, job.messages = moment + timedelta(seconds=pause), job.messages + 1
    return jobs
