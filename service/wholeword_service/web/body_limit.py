"""Limit the size of every request's body. A route that streams an upload to disk sets its own limit."""

from collections.abc import Callable

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wholeword.errors import LimitError, WholewordError
from wholeword.limits import MIB, Limits, describe_size


def json_body_limit(limits: Limits) -> int:
    # JSON may take six bytes for one byte of text, and as many for an id.
    return max(8 * limits.max_encode_bytes, 8 * MIB)


def set_body_limit(request: Request, limit: int, error: Callable[[], WholewordError]) -> None:
    request.state.body_limit = limit, error


class LimitBody:
    def __init__(self, app: ASGIApp, limits: Limits) -> None:
        self._app, self._limit = app, json_body_limit(limits)

    def _too_large(self) -> LimitError:
        return LimitError(
            f"The request is larger than the limit of {describe_size(self._limit)}.",
            "Send less at a time, or raise WHOLEWORD_MAX_ENCODE_BYTES. A raw file needs `?filename=`.",
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, received = Request(scope), 0
        set_body_limit(request, self._limit, self._too_large)
        declared = int(request.headers.get("content-length", 0))

        async def receive_within_limit() -> Message:
            nonlocal received
            limit, error = request.state.body_limit
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise error()

        await self._app(scope, receive_within_limit, send)
