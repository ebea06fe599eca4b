"""Routes depend on these for the caller's scope, for ids, and for the request's `Idempotency-Key`."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Header, Request, Response

from wholeword_service.backend import Scope
from wholeword_service.database import resources
from wholeword_service.database.idempotency import Idempotency
from wholeword_service.database.rows import ResourceRow
from wholeword_service.web.prefix import route_path, with_prefix


async def scope_of(request: Request) -> Scope:
    state = request.state
    return Scope(request.app.state.backend, state.caller.workspace_id, state.request_id, state.accesses)


CallerScope = Annotated[Scope, Depends(scope_of)]


def existing(table: type[ResourceRow]) -> Callable[..., str]:
    """Build a dependency that checks that the path's id is in this table.

    Without it, a route would find out too late to answer 404, or would accept an id of another kind.
    """

    def check(scope: CallerScope, id: str) -> str:
        with scope.reading() as session:
            return resources.find(session, scope, table, id).id

    return check


@dataclass(frozen=True)
class Creation:
    """A route that creates a resource uses this for its idempotency key and its `Location` header."""

    request: Request
    response: Response
    key: str | None

    def idempotency(self, content: bytes | str) -> Idempotency | None:
        if self.key is None:
            return None
        return Idempotency(
            self.key, hashlib.sha256(repr((route_path(self.request), content)).encode()).hexdigest()
        )

    def locate(self, collection: str, resource_id: str) -> None:
        self.request.state.resource_id = resource_id
        self.response.headers["Location"] = with_prefix(self.request, f"/v1/{collection}/{resource_id}")


_KEY: Any = Header(
    pattern=r"^[!-~]{1,255}$",
    description="Send any unique text. For 24 hours, repeating the request returns its first result.",
)


async def _creation(
    request: Request, response: Response, idempotency_key: Annotated[str | None, _KEY] = None
) -> Creation:
    return Creation(request, response, idempotency_key)


Creating = Annotated[Creation, Depends(_creation)]
