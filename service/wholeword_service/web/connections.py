"""Keep clients that stop sending from using up the process's open files."""

import asyncio
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

from wholeword_service.errors import BusyError

if sys.platform != "win32":
    import resource

_MAX_UPLOADS = 1000


class UploadLimiter:
    """An upload holds three open files, so a workspace may have only so many in flight in one process."""

    def __init__(self) -> None:
        self._limit = min(_MAX_UPLOADS, _max_open_files() // 8)
        self._in_flight: Counter[str] = Counter()

    @contextmanager
    def admitted(self, workspace_id: str) -> Iterator[None]:
        if self._in_flight[workspace_id] >= self._limit:
            raise BusyError(
                f"The workspace is already sending {self._limit:,} uploads, which is its limit.",
                "Send fewer at once.",
            )
        self._in_flight[workspace_id] += 1
        try:
            yield
        finally:
            self._in_flight[workspace_id] -= 1


def _max_open_files() -> int:
    return sys.maxsize if sys.platform == "win32" else resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def allow_many_connections() -> None:
    """Raise the limit on open files as far as is allowed. The usual 1,024 is soon used up."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        # macOS reports no hard limit, but refuses more than 10,240.
        most = max(soft, 10_240) if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def protocol_with_timeout(seconds: float) -> type[asyncio.Protocol]:
    """Return uvicorn's protocol with a time limit that it lacks, for connections that no route is reading.

    A request's headers must arrive within `seconds` in all. The body of a request that has already been
    refused may take any time, so that its sender gets the answer, but it may not pause for that long.
    """

    class Protocol(H11Protocol):
        _timer: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._start_timer()

        def data_received(self, data: bytes) -> None:
            super().data_received(data)
            if self.conn.their_state is not h11.IDLE:
                self._cancel_timer()
            if self._timer is None and (self.cycle is None or self.cycle.response_complete):
                self._start_timer()

        def connection_lost(self, exc: Exception | None) -> None:
            self._cancel_timer()
            super().connection_lost(exc)

        def _start_timer(self) -> None:
            self._timer = self.loop.call_later(seconds, self.transport.close)

        def _cancel_timer(self) -> None:
            if self._timer is not None:
                self._timer.cancel()
                self._timer = None

    return Protocol
