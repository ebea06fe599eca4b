"""Waits on the service, which answers as soon as the work is done."""

import time
from collections.abc import Callable
from typing import TypeVar

from wholeword_cli.client.connection import RemoteError

State = TypeVar("State")

_WATCHED_SECONDS, _UNWATCHED_SECONDS = 0.25, 20.0


def wait_until(
    look: Callable[[float], State],
    is_done: Callable[[State], bool],
    timeout: float | None,
    on_progress: Callable[[State], None] | None,
) -> State:
    """`look` takes the seconds for which the service may hold its answer back."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    interval = _WATCHED_SECONDS if on_progress else _UNWATCHED_SECONDS
    while True:
        state = look(round(max(0, min(interval, deadline - time.monotonic())), 3))
        if on_progress:
            on_progress(state)
        if is_done(state):
            return state
        if time.monotonic() >= deadline:
            raise RemoteError(
                f"It has not finished after {timeout:g} seconds.", "It goes on; wait again.", "timeout"
            )
