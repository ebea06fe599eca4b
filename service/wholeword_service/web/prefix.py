"""Serve under a proxy's path prefix, such as `/wholeword`. Links and redirects take it from `root_path`."""

import re

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from wholeword_service.settings import PATH_PREFIX


def route_path(request: Request) -> str:
    """Return the request's path without the prefix, as the routes spell it."""
    path: str = request.scope["path"].removeprefix(request.scope["root_path"])
    return path


def with_prefix(request: Request, path: str) -> str:
    return f"{request.scope['root_path']}{path}"


class SetPrefix:
    """The prefix comes from the setting or else from `X-Forwarded-Prefix`.

    A proxy that sends that header has removed the prefix from the path. Any other may or may not have.
    """

    def __init__(self, app: ASGIApp, prefix: str) -> None:
        self._app, self._prefix = app, prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            # This middleware runs first, so it spares the others from checking.
            await scope["app"].router(scope, receive, send)
            return
        removed = Headers(scope=scope).get("x-forwarded-prefix", "").rstrip("/")
        prefix = self._prefix or (removed if re.fullmatch(PATH_PREFIX, removed) else "")
        path = scope["path"]
        if not removed and f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix) or "/"
        await self._app({**scope, "root_path": prefix, "path": prefix + path}, receive, send)
