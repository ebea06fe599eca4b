"""These queries serve every kind of resource. Each is confined to its scope's workspace."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database.columns import is_id, new_id
from wholeword_service.database.engine import now
from wholeword_service.database.rows import ArtifactRow, InputRow, JobRow, ResourceRow
from wholeword_service.errors import NotFoundError
from wholeword_service.schemas.common import MAX_NAME_LENGTH, ListQuery
from wholeword_service.schemas.job_kinds import PUBLIC_KINDS

Table = TypeVar("Table", bound=ResourceRow)

IS_PUBLIC_JOB = JobRow.kind.in_(list(PUBLIC_KINDS))


def _visible(scope: Scope, table: type[ResourceRow]) -> list[ColumnElement[bool]]:
    return [table.workspace_id == scope.workspace_id, *([IS_PUBLIC_JOB] if table is JobRow else [])]


def find(session: Session, scope: Scope, table: type[Table], resource_id: str, lock: bool = False) -> Table:
    """Return the row with this id. Another workspace's id gets the same error as one that never existed."""
    query = select(table).where(table.id == resource_id, *_visible(scope, table))
    row = session.scalar(query.with_for_update() if lock else query) if is_id(resource_id) else None
    if row is None:
        named = f"{table.resource} {resource_id}" if is_id(resource_id) else f"such {table.resource}"
        raise NotFoundError(f"There is no {named}.", f"GET /v1/{table.__tablename__} lists their ids.")
    scope.accesses.note("read", row.id)
    return row


def find_page(
    session: Session, scope: Scope, table: type[Table], query: ListQuery | None, **equal_to: Any
) -> tuple[Sequence[Table], bool]:
    """Return a page of rows, the newest first, and whether there are more. Filters of `None` are ignored."""
    query = query or ListQuery()
    rows = select(table).where(*_visible(scope, table)).order_by(table.id.desc()).limit(query.limit + 1)
    rows = rows.filter_by(**{column: value for column, value in equal_to.items() if value is not None})
    found = session.scalars(rows.where(table.id < query.after) if query.after else rows).all()
    for row in found[: query.limit]:
        scope.accesses.note("read", row.id)
    return found[: query.limit], len(found) > query.limit


def add(session: Session, scope: Scope, table: type[Table], name: str, **columns: Any) -> Table:
    columns = {"id": new_id(table.prefix), **columns}
    row = table(workspace_id=scope.workspace_id, name=as_name(name), created_at=now(session), **columns)
    session.add(row)
    session.flush()
    return row


def as_name(text: str) -> str:
    """Turn any text, such as a file's name, into a valid name for a resource."""
    storable = (
        " " if each < " " or each == "\x7f" or "\ud800" <= each <= "\udfff" else each for each in text
    )
    return "".join(storable).strip()[:MAX_NAME_LENGTH] or "unnamed"


def rename(scope: Scope, table: type[ResourceRow], resource_id: str, name: str) -> None:
    with scope.changing() as session:
        find(session, scope, table, resource_id).name = as_name(name)


def add_artifacts(session: Session, owner_id: str, artifacts: Mapping[str, bytes]) -> None:
    rows = [{"owner_id": owner_id, "name": name, "content": content} for name, content in artifacts.items()]
    session.execute(insert(ArtifactRow), rows)


def read_artifact(session: Session, owner: ResourceRow, name: str) -> bytes | None:
    """Return an artifact's content. This takes a row and not an id, so that `find` has checked the owner."""
    return session.scalar(select(ArtifactRow.content).filter_by(owner_id=owner.id, name=name))


def require_artifact(session: Session, owner: ResourceRow, name: str) -> bytes:
    content = read_artifact(session, owner, name)
    if content is None:
        raise NotFoundError(f"The {owner.resource} {owner.id} has just been deleted.", "Choose another.")
    return content


def add_inputs(session: Session, owner_id: str, input_ids: Iterable[str]) -> None:
    session.add_all(InputRow(owner_id=owner_id, input_id=each) for each in set(input_ids))
    session.flush()


def inputs_of(session: Session, owner_id: str) -> list[str]:
    return list(session.scalars(select(InputRow.input_id).filter_by(owner_id=owner_id)))


def users_of(session: Session, table: type[Table], input_id: str, *where: ColumnElement[bool]) -> list[Table]:
    users = select(table).join(InputRow, InputRow.owner_id == table.id).where(InputRow.input_id == input_id)
    return list(session.scalars(users.where(*where).order_by(table.id).with_for_update(of=table)))


def remove(session: Session, row: ResourceRow) -> None:
    session.execute(delete(ArtifactRow).filter_by(owner_id=row.id))
    session.execute(delete(InputRow).filter_by(owner_id=row.id))
    session.delete(row)
