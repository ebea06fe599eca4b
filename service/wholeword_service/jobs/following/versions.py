"""Tell cheaply, for many jobs and corpora at once, whether what a caller sees of them has changed."""

from collections.abc import Collection

from sqlalchemy import BindParameter, bindparam, case, func, select
from sqlalchemy.orm import aliased

from wholeword_service.backend import Backend
from wholeword_service.database.rows import CorpusRow, InputRow, JobRow

_Reader = aliased(JobRow)
_IDS: BindParameter[list[str]] = bindparam("ids", expanding=True)
_IDS_PER_QUERY = 10_000
_READING_PROGRESS = (
    select(func.sum(_Reader.stage_progress))
    .join(CorpusRow, CorpusRow.job_id == _Reader.id)
    .join(InputRow, InputRow.input_id == CorpusRow.id)
    .where(InputRow.owner_id == JobRow.id)
    .scalar_subquery()
)
# Every change of a job's status or stage adds an event.
_JOBS = select(
    JobRow.id,
    JobRow.name,
    JobRow.event_count,
    JobRow.lane,
    case((JobRow.lane.is_(None), _READING_PROGRESS), else_=JobRow.stage_progress),
).where(JobRow.id.in_(_IDS))
_CORPORA = (
    select(CorpusRow.id, CorpusRow.name, CorpusRow.status, _Reader.stage_progress)
    .outerjoin(_Reader, _Reader.id == CorpusRow.job_id)
    .where(CorpusRow.id.in_(_IDS))
)


def current_versions(backend: Backend, ids: Collection[str]) -> dict[str, object]:
    """Map each id to a value that changes when its resource does. A deleted resource is left out."""
    versions: dict[str, object] = {}
    with backend.database.reading() as session:
        for table, query in ((JobRow, _JOBS), (CorpusRow, _CORPORA)):
            own = [each for each in ids if each.startswith(table.prefix)]
            for start in range(0, len(own), _IDS_PER_QUERY):
                rows = session.execute(query, {"ids": own[start : start + _IDS_PER_QUERY]})
                versions |= {row[0]: tuple(row) for row in rows}
    return versions
