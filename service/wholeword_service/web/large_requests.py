"""Let large requests to encode and decode take turns, since each needs hundreds of times its size."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wholeword_service.errors import BusyError

LARGE_BYTES = 16 << 10
WAIT_SECONDS = 60
AT_ONCE_PER_WORKSPACE = 3


class TakeTurns:
    """A request waits twice: for one of its workspace's places before it is read, and then to be worked on.

    So a waiting request holds almost no memory, and a slow caller delays only its own workspace.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._working = app, asyncio.Lock()
        self._places = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(AT_ONCE_PER_WORKSPACE))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if not _is_large(request):
            await self._app(scope, receive, send)
            return
        places = self._places[request.state.caller.workspace_id]
        try:
            await asyncio.wait_for(places.acquire(), WAIT_SECONDS)
        except TimeoutError:
            raise BusyError(
                f"The workspace's other large texts kept this one waiting for {WAIT_SECONDS} seconds.",
                "Send fewer at once, or download the tokenizer and encode on your own machine.",
            ) from None
        try:
            await self._serve(scope, receive, send)
        finally:
            places.release()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Hold the lock from the end of the request to the start of the answer."""
        turn = AsyncExitStack()

        async def receive_then_wait() -> Message:
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                await turn.enter_async_context(self._working)
            return message

        async def release_then_send(message: Message) -> None:
            await turn.aclose()
            await send(message)

        async with turn:
            await self._app(scope, receive_then_wait, release_then_send)


def _is_large(request: Request) -> bool:
    if request.method != "POST" or not request.scope["path"].endswith(("/encode", "/decode")):
        return False
    # A path that needs no key has no workspace, and no such route either.
    if not hasattr(request.state, "caller"):
        return False
    headers = request.headers
    return "transfer-encoding" in headers or int(headers.get("content-length", 0)) > LARGE_BYTES
