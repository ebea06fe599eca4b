"""A request that is sent again with the same `Idempotency-Key` gets what it made the first time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database.engine import now
from wholeword_service.database.rows import IdempotencyRow
from wholeword_service.errors import BadRequestError

RECORD_LIFETIME = timedelta(hours=24)


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str
    """This is a digest of the route, the options and the content."""


def create_once(
    session: Session, scope: Scope, idempotency: Idempotency | None, create: Callable[[], str]
) -> str:
    """Return the id that `create` returns, or returned before. The caller holds `scope.changing()`."""
    if idempotency is None:
        return create()
    record = session.get(IdempotencyRow, (scope.workspace_id, idempotency.key))
    if record is None:
        record = IdempotencyRow(workspace_id=scope.workspace_id, key=idempotency.key, resource_id=create())
        record.fingerprint, record.expires_at = idempotency.fingerprint, now(session) + RECORD_LIFETIME
        session.add(record)
    elif record.fingerprint != idempotency.fingerprint:
        raise BadRequestError(
            "This Idempotency-Key was used for a different request.", "Give each request its own key."
        )
    return record.resource_id
