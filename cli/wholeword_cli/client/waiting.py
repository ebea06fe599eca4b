"""Wait for work on the service by long polling, so that the wait ends as soon as the work does."""

import time
from collections.abc import Callable
from typing import TypeVar

from wholeword_cli.client.connection import RemoteError

State = TypeVar("State")

_PROGRESS_INTERVAL, _IDLE_INTERVAL = 0.25, 20.0


def wait_until(
    poll: Callable[[float], State],
    is_done: Callable[[State], bool],
    timeout: float | None,
    on_progress: Callable[[State], None] | None,
) -> State:
    """Poll until `is_done`. `poll` takes the number of seconds for which the service may delay its answer."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    interval = _PROGRESS_INTERVAL if on_progress else _IDLE_INTERVAL
    while True:
        state = poll(round(max(0, min(interval, deadline - time.monotonic())), 3))
        if on_progress:
            on_progress(state)
        if is_done(state):
            return state
        if time.monotonic() >= deadline:
            raise RemoteError(
                f"It has not finished after {timeout:g} seconds.", "It goes on; wait again.", "timeout"
            )
