"""With `?wait=`, an answer is held back until the work is done, so that a caller need not poll."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Query, Request
from starlette.concurrency import run_in_threadpool

State = TypeVar("State")

Wait = Annotated[
    float, Query(ge=0, le=60, description="Wait up to this many seconds for the work to finish.")
]


def is_stopping(request: Request) -> bool:
    """Tell whether the server is shutting down. An open stream or a long wait would delay its exit."""
    return bool(request.app.state.stopping.is_set())


async def pause(started: float) -> None:
    """Sleep between two polls: briefly while the work is likely to be short, and longer as it goes on."""
    await asyncio.sleep(min(0.05 + (time.monotonic() - started) / 200, 0.5))


async def wait_until(
    request: Request, fetch: Callable[[], State], is_done: Callable[[State], bool], seconds: float
) -> State:
    started = time.monotonic()
    while True:
        state = await run_in_threadpool(fetch)
        if is_done(state) or time.monotonic() - started >= seconds or is_stopping(request):
            return state
        await pause(started)
