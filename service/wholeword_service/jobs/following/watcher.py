"""One watcher looks for changes on behalf of every request that follows a job or a corpus.

It polls with one query, however many followers there are. When a resource has changed, it reads that once
and hands it to the followers. It pauses between them, so that other requests are served meanwhile.
"""

import asyncio
import contextvars
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from starlette.concurrency import run_in_threadpool

from wholeword_service.backend import Backend, Scope
from wholeword_service.database.columns import is_id
from wholeword_service.jobs.following.versions import current_versions

State = TypeVar("State")
Fetch = Callable[[Scope, str], State]

_MIN_POLL_SECONDS, _MAX_POLL_SECONDS = 0.05, 0.5
_SECONDS_PER_FETCH, _SECONDS_PER_FOLLOWER = 0.01, 0.001


class Follower(Generic[State]):
    """A follower keeps only the newest state, so one that is slow holds up nobody."""

    def __init__(self) -> None:
        self.is_stopped = False
        self._news: State | Exception | None = None
        self._woken = asyncio.Event()

    def tell(self, news: State | Exception) -> None:
        self._news = news
        self._woken.set()

    def stop(self) -> None:
        self.is_stopped = True
        self._woken.set()

    async def next_state(self, seconds: float) -> State | None:
        """Wait for a new state. Return `None` after `seconds`, or when the follower is stopped."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        self._woken.clear()
        news, self._news = self._news, None
        if isinstance(news, Exception):
            raise news.with_traceback(None)
        return news


@dataclass
class _Topic:
    scope: Scope
    resource_id: str
    fetch: Fetch[Any]
    followers: set[Follower[Any]] = field(default_factory=set)
    version: object = field(default_factory=object)
    telling: asyncio.Task[None] | None = None


class Watcher:
    def __init__(self, backend: Backend) -> None:
        self.is_stopping = False
        """The server sets this when it shuts down, since a stream or a long wait would delay its exit."""
        self._backend = backend
        self._topics: dict[tuple[str, str, Fetch[Any]], _Topic] = {}
        # A workspace with many changing jobs then delays only its own followers.
        self._fetching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._polling: asyncio.Task[None] | None = None
        self._last_joined = 0.0

    @contextmanager
    def following(self, scope: Scope, resource_id: str, fetch: Fetch[State]) -> Iterator[Follower[State]]:
        """Follow what `fetch` returns. To miss no change, read the first state inside this block."""
        key, follower = (scope.workspace_id, resource_id, fetch), Follower[State]()
        topic = self._topics.setdefault(
            key, _Topic(Scope(self._backend, scope.workspace_id), resource_id, fetch)
        )
        topic.followers.add(follower)
        self._last_joined = time.monotonic()
        if self._polling is None or self._polling.done():
            # The task outlives this request, so it does not take over the request's log context.
            self._polling = asyncio.create_task(self._poll(), context=contextvars.Context())
        try:
            yield follower
        finally:
            topic.followers.remove(follower)
            if not topic.followers:
                del self._topics[key]

    async def _poll(self) -> None:
        while self._topics:
            await asyncio.sleep(self._poll_seconds())
            topics = list(self._topics.values())
            if self.is_stopping:
                for follower in (each for topic in topics for each in topic.followers):
                    follower.stop()
                continue
            ids = {topic.resource_id for topic in topics if is_id(topic.resource_id)}
            try:
                versions = await run_in_threadpool(current_versions, self._backend, ids)
            except Exception:
                # Each fetch then meets the same error, and passes it on to its followers.
                versions = dict.fromkeys(ids, object())
            for topic in topics:
                version = versions.get(topic.resource_id)
                if version != topic.version and (topic.telling is None or topic.telling.done()):
                    topic.version, topic.telling = version, asyncio.create_task(self._tell(topic))

    def _poll_seconds(self) -> float:
        """Poll often while the work is likely to be short, and less as it goes on or the query grows."""
        age = time.monotonic() - self._last_joined
        return min(_MIN_POLL_SECONDS + age / 200 + len(self._topics) / 2000, _MAX_POLL_SECONDS)

    async def _tell(self, topic: _Topic) -> None:
        async with self._fetching[topic.scope.workspace_id]:
            # Whoever joins from now on reads a state that is at least as new as this one.
            if not (followers := list(topic.followers)):
                return
            try:
                news = await run_in_threadpool(topic.fetch, topic.scope, topic.resource_id)
            except Exception as error:
                news = error
            await asyncio.sleep(_SECONDS_PER_FETCH)
        for follower in followers:
            follower.tell(news)
            await asyncio.sleep(_SECONDS_PER_FOLLOWER)
