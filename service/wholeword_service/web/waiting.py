"""`?wait=`: hold an answer back until the work is done, so that a caller need not poll."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from fastapi import Query, Request
from starlette.concurrency import run_in_threadpool

State = TypeVar("State")

Wait = Annotated[float, Query(ge=0, le=60, description="Seconds to wait for it to finish before answering.")]


def is_stopping(request: Request) -> bool:
    """An open stream or a long wait would hold up the server's exit."""
    return bool(request.app.state.stopping.is_set())


async def pause(started: float) -> None:
    """Look often while the work is likely to be short, and less often as it goes on."""
    await asyncio.sleep(min(0.05 + (time.monotonic() - started) / 200, 0.5))


async def wait_until(
    request: Request, look: Callable[[], State], is_done: Callable[[State], bool], seconds: float
) -> State:
    started = time.monotonic()
    while True:
        state = await run_in_threadpool(look)
        if is_done(state) or time.monotonic() - started >= seconds or is_stopping(request):
            return state
        await pause(started)
