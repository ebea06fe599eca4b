"""`Idempotency-Key`: a request that is sent again gets what it made the first time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy.orm import Session

from wholeword_service.backend import Scope
from wholeword_service.database.engine import now
from wholeword_service.database.rows import ReceiptRow
from wholeword_service.errors import BadRequestError

RECEIPT_LASTS = timedelta(hours=24)


@dataclass(frozen=True)
class Idempotency:
    key: str
    fingerprint: str
    """A digest of the route, the options and the content."""


def once(session: Session, scope: Scope, idempotency: Idempotency | None, create: Callable[[], str]) -> str:
    """Give the id that `create` gives, or gave before. It relies on the lock of `scope.changing()`."""
    if idempotency is None:
        return create()
    receipt = session.get(ReceiptRow, (scope.workspace_id, idempotency.key))
    if receipt is None:
        receipt = ReceiptRow(workspace_id=scope.workspace_id, key=idempotency.key, resource_id=create())
        receipt.fingerprint, receipt.expires_at = idempotency.fingerprint, now(session) + RECEIPT_LASTS
        session.add(receipt)
    elif receipt.fingerprint != idempotency.fingerprint:
        raise BadRequestError(
            "This Idempotency-Key was used for a different request.", "Give each request its own key."
        )
    return receipt.resource_id
