"""With `?wait=`, an answer is held back until the work is done, so that a caller need not poll."""

import asyncio
import time
from collections.abc import Callable
from typing import Annotated

from fastapi import Query, Request
from starlette.concurrency import run_in_threadpool

from wholeword_service.backend import Scope
from wholeword_service.jobs.following.watcher import Fetch, Follower, State, Watcher

Wait = Annotated[
    float, Query(ge=0, le=60, description="Wait up to this many seconds for the work to finish.")
]


async def wait_until(
    request: Request,
    scope: Scope,
    resource_id: str,
    fetch: Fetch[State],
    is_done: Callable[[State], bool],
    seconds: float,
) -> State:
    if not seconds:
        return await run_in_threadpool(fetch, scope, resource_id)
    deadline = time.monotonic() + seconds
    watcher: Watcher = request.app.state.watcher
    with watcher.following(scope, resource_id, fetch) as follower:
        state = await run_in_threadpool(fetch, scope, resource_id)
        leaving = asyncio.create_task(_stop_on_disconnect(request, follower))
        try:
            while not (is_done(state) or follower.is_stopped) and (left := deadline - time.monotonic()) > 0:
                state = await follower.next_state(left) or state
        finally:
            leaving.cancel()
    return state


async def _stop_on_disconnect(request: Request, follower: Follower[State]) -> None:
    try:
        while (await request.receive())["type"] != "http.disconnect":
            pass
    finally:
        follower.stop()
