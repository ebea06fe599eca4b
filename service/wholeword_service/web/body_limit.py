"""Limit the size of every request's body, and its pauses. A route that takes uploads sets its own size."""

import asyncio
from collections.abc import Callable

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wholeword.errors import LimitError, WholewordError
from wholeword.limits import MIB, Limits, describe_size
from wholeword_service.errors import StalledError
from wholeword_service.settings import Settings


def json_body_limit(limits: Limits) -> int:
    # JSON may take six bytes for one byte of text, and as many for an id.
    return max(8 * limits.max_encode_bytes, 8 * MIB)


def set_body_limit(request: Request, limit: int, error: Callable[[], WholewordError]) -> None:
    request.state.body_limit = limit, error


class LimitBody:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._limit = app, json_body_limit(settings.limits)
        self._pause_seconds = settings.request_timeout_seconds

    async def _receive_in_time(self, receive: Receive) -> Message:
        try:
            async with asyncio.timeout(self._pause_seconds):
                return await receive()
        except TimeoutError:
            raise StalledError(
                f"No more of the request's body came for {self._pause_seconds:g} seconds.",
                "Send it again, or raise WHOLEWORD_REQUEST_TIMEOUT_SECONDS.",
            ) from None

    def _too_large(self) -> LimitError:
        return LimitError(
            f"The request is larger than the limit of {describe_size(self._limit)}.",
            "Send less at a time, or raise WHOLEWORD_MAX_ENCODE_BYTES. A raw file needs `?filename=`.",
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, received, has_ended = Request(scope), 0, False
        set_body_limit(request, self._limit, self._too_large)
        declared = int(request.headers.get("content-length", 0))

        async def receive_within_limit() -> Message:
            nonlocal received, has_ended
            if has_ended:
                # The route is waiting for the caller to leave, which may take any time.
                return await receive()
            limit, error = request.state.body_limit
            if declared <= limit:
                message = await self._receive_in_time(receive)
                has_ended = not message.get("more_body")
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise error()

        await self._app(scope, receive_within_limit, send)
