"""Workspaces take turns in each lane, so that one with many jobs cannot keep another waiting.

A job gets a turn number when it enters a lane, and the lowest number starts next. A workspace's jobs get
consecutive numbers, beginning at the turn that the lane has reached. This is start-time fair queueing.
"""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from wholeword_service.database.rows import JobRow
from wholeword_service.schemas.jobs import UNFINISHED


def next_turn(session: Session, job: JobRow, lane: str) -> int:
    others = select().select_from(JobRow).where(JobRow.lane == lane, JobRow.id != job.id)
    highest, lowest = others.add_columns(func.max(JobRow.turn)), others.add_columns(func.min(JobRow.turn))
    reached = func.coalesce(
        highest.where(JobRow.status == "running").scalar_subquery(),
        lowest.where(JobRow.status == "queued").scalar_subquery(),
        0,
    )
    own = highest.where(JobRow.workspace_id == job.workspace_id, JobRow.status.in_(UNFINISHED))
    return int(max(session.execute(select(reached, func.coalesce(own.scalar_subquery() + 1, 0))).one()))


def next_to_start(session: Session, lane: str) -> str | None:
    """Return the id of the job whose turn it is, among those for which a message has been sent."""
    announced = select(JobRow.id).filter_by(status="queued", lane=lane).where(JobRow.messages > 0)
    return session.scalar(announced.order_by(JobRow.turn, JobRow.id).limit(1))
