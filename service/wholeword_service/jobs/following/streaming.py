"""Stream a job's log and its changes as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from fastapi.sse import format_sse_event
from starlette.concurrency import run_in_threadpool

from wholeword_service.backend import Scope
from wholeword_service.errors import NotFoundError
from wholeword_service.jobs import queries
from wholeword_service.jobs.following.watcher import Watcher

_KEEP_ALIVE_SECONDS = 10
_ALL_EVENTS = 2**31


@dataclass(frozen=True)
class _Snapshot:
    """The messages are encoded once, for all followers."""

    job: bytes
    log: dict[int, bytes]
    is_finished: bool


def _take_snapshot(scope: Scope, job_id: str) -> _Snapshot:
    # The job is read first. If it has finished, the events that are read after it are complete.
    job, events = queries.get_job(scope, job_id), queries.list_events(scope, job_id, limit=_ALL_EVENTS).data
    log = {
        event.id: format_sse_event(data_str=event.model_dump_json(), event="log", id=str(event.id))
        for event in events
    }
    return _Snapshot(format_sse_event(data_str=job.model_dump_json(), event="job"), log, job.is_finished)


async def stream_events(watcher: Watcher, scope: Scope, job_id: str, after: int) -> AsyncIterator[bytes]:
    with suppress(NotFoundError), watcher.following(scope, job_id, _take_snapshot) as follower:
        snapshot, sent = await run_in_threadpool(_take_snapshot, scope, job_id), None
        while not follower.is_stopped:
            if snapshot != sent:
                new = [message for event_id, message in snapshot.log.items() if event_id > after]
                yield b"".join([*new, snapshot.job])
                sent, after = snapshot, max(after, *snapshot.log)
            if snapshot.is_finished:
                return
            if news := await follower.next_state(_KEEP_ALIVE_SECONDS):
                snapshot = news
            else:
                # Sending the job again keeps a proxy from closing a quiet stream.
                sent = None
