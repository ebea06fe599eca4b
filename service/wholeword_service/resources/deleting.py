"""Delete a resource: stop the jobs that need it, remove what it stores, and say what remains."""

from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Text, cast, or_, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.rows import CorpusRow, InputRow, JobRow, ResourceRow
from wholeword_service.database.spare_space import using_spare_space
from wholeword_service.jobs import states
from wholeword_service.resources.names import TABLES, table_of
from wholeword_service.schemas.common import Deletion, Remnant, ResourceKind
from wholeword_service.storage.reservations import corpus_prefix, delete_files, discard

_REMOVED: dict[ResourceKind, str] = {
    "corpus": "The corpus's text, shards and word counts are removed.",
    "glossary": "The glossary is removed.",
    "job": "The job and its events are removed; what it made is kept.",
    "tokenizer": "The tokenizer, its files and its statistics are removed.",
    "comparison": "The comparison and its statistics are removed.",
    "advice": "The advice is removed; tokenizers that were built from it are kept.",
}
_REMAINS = (
    "What is listed in `remaining` holds words from it, in vocabularies and reports, until deleted too."
)
_DELAYED = "The corpus is deleted. The storage does not answer; its files go as soon as it does."


def delete_resource(scope: Scope, table: type[ResourceRow], resource_id: str) -> Deletion:
    with using_spare_space(scope.backend):
        return _delete(scope, table, resource_id)


def _delete(scope: Scope, table: type[ResourceRow], resource_id: str) -> Deletion:
    with scope.changing() as session:
        row = resources.find(session, scope, table, resource_id, lock=True)
        cancelled = _stop_jobs(session, row)
        remaining = [
            Remnant(kind=user.resource, id=user.id, name=user.name) for user in _results_of(session, row)
        ]
        if isinstance(row, CorpusRow):
            discard(session, corpus_prefix(row.id))
        elif isinstance(row, JobRow) and row.finished_at is None:
            states.cancel(session, row, "Deleted.")
        session.flush()
        resources.remove(session, row)
    with suppress(DBAPIError):
        scope.backend.database.erase_deleted()
    is_gone = table is not CorpusRow or delete_files(scope.backend, corpus_prefix(resource_id))
    note = [_REMOVED[table.resource] if is_gone else _DELAYED, *([_REMAINS] if remaining else [])]
    return Deletion(id=resource_id, cancelled_jobs=cancelled, remaining=remaining, note=" ".join(note))


class Dependents(NamedTuple):
    jobs: list[JobRow]
    """These are unfinished, and deleting cancels them."""
    results: list[ResourceRow]


def find_dependents(session: Session, scope: Scope, resource_id: str) -> Dependents:
    row = resources.find(session, scope, table_of(resource_id) or JobRow, resource_id)
    needing = select(JobRow).join(InputRow, InputRow.owner_id == JobRow.id).filter_by(input_id=row.id)
    jobs = session.scalars(needing.where(resources.IS_PUBLIC_JOB, states.IS_UNFINISHED))
    return Dependents(list(jobs), _results_of(session, row))


def _results_of(session: Session, row: ResourceRow) -> list[ResourceRow]:
    """Return what was made with a resource. A baseline that a job fetched by name is only in the details."""
    made_from, results = select(InputRow.owner_id).filter_by(input_id=row.id), list[ResourceRow]()
    for table in TABLES:
        if (details := getattr(table, "details", None)) is not None:
            uses = or_(table.id.in_(made_from), cast(details, Text).contains(row.id, autoescape=True))
            others = select(table).where(table.workspace_id == row.workspace_id, table.id != row.id)
            results += session.scalars(others.where(uses).order_by(table.id))
    return results


def _stop_jobs(session: Session, row: ResourceRow) -> list[str]:
    jobs = resources.users_of(session, JobRow, row.id, resources.IS_PUBLIC_JOB, states.IS_UNFINISHED)
    for job in jobs:
        states.cancel(session, job, f"The {row.resource} {row.id}, which it needs, was deleted.")
    for internal in resources.users_of(session, JobRow, row.id, ~resources.IS_PUBLIC_JOB):
        resources.remove(session, internal)
    return [job.id for job in jobs]
