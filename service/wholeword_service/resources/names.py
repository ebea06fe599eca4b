"""Look up the names of resources of any kind, and keep default names apart."""

import re
from collections.abc import Iterable
from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database.columns import is_id
from wholeword_service.database.resources import as_name
from wholeword_service.database.rows import ResourceRow, Row
from wholeword_service.schemas.common import MAX_NAME_LENGTH

ID = r"\b[a-z]{3}_[0-9a-f]{26}\b"
TABLES: list[type[ResourceRow]] = sorted(
    (mapper.class_ for mapper in Row.registry.mappers if issubclass(mapper.class_, ResourceRow)),
    key=lambda table: table.prefix,
    reverse=True,
)

_NUMBER = re.compile(r" \(\d+\)$")
_ROOM_FOR_A_NUMBER = 10


def table_of(reference: str) -> type[ResourceRow] | None:
    """Return the table that an id belongs to. Anything else, such as a repository's name, has none."""
    return next((table for table in TABLES if is_id(reference) and reference.startswith(table.prefix)), None)


def names_of(session: Session, scope: Scope, ids: Iterable[str]) -> dict[str, str]:
    """Return the name of each resource by its id. Those that have been deleted are left out."""
    wanted = set(ids)
    names: dict[str, str] = {}
    for table in filter(None, set(map(table_of, wanted))):
        rows = select(table.id, table.name).filter_by(workspace_id=scope.workspace_id)
        names.update(session.execute(rows.where(table.id.in_(wanted))).tuples().all())
    return names


def unused_name(session: Session, scope: Scope, name: str, *tables: type[ResourceRow]) -> str:
    """Return the name, with a number such as "(2)" if a resource in one of the tables has it already."""
    name = as_name(name)
    stem = _NUMBER.sub("", name)[: MAX_NAME_LENGTH - _ROOM_FOR_A_NUMBER]
    taken: set[str] = set()
    for table in tables:
        alike = select(table.name).where(table.name.startswith(stem, autoescape=True))
        taken.update(session.scalars(alike.filter_by(workspace_id=scope.workspace_id)))
    if name not in taken:
        return name
    return next(numbered for number in count(2) if (numbered := f"{stem} ({number})") not in taken)
