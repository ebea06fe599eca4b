"""Shares work out to threads. Kernels release the GIL, so they run on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import closing
from threading import get_ident
from typing import Generic, TypeVar

from wholeword.cores import usable_cores
from wholeword.progress import Progress, Stage

Item = TypeVar("Item")
Total = TypeVar("Total")


class ThreadedReduce(Generic[Item, Total]):
    """Adds each item to the total of whichever thread is free."""

    def __init__(self, start: Callable[[], Total], add: Callable[[Total, Item], None]) -> None:
        self._start, self._add = start, add
        self._threads = usable_cores()
        self._pool = ThreadPoolExecutor(self._threads)
        self._totals: dict[int, Total] = {}
        self._running: set[Future[None]] = set()

    def put(self, item: Item) -> None:
        """Queue an item. If one is already waiting for a thread, block, so that items do not pile up."""
        self._wait_until(self._threads)
        self._running.add(self._pool.submit(self._add_to_own_total, item))

    def take_totals(self) -> list[Total]:
        """Wait for all items, and return the threads' totals, at least one. Later items go to new totals."""
        self._wait_until(0)
        totals, self._totals = list(self._totals.values()), {}
        return totals or [self._start()]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._totals = {}

    def _wait_until(self, running: int) -> None:
        while len(self._running) > running:
            done, self._running = wait(self._running, return_when=FIRST_COMPLETED)
            for future in done:
                future.result()

    def _add_to_own_total(self, item: Item) -> None:
        if get_ident() not in self._totals:
            self._totals[get_ident()] = self._start()
        self._add(self._totals[get_ident()], item)


class InBackground(Generic[Total]):
    """Runs a long step on a thread. Closing stops the step when it next reports progress."""

    def __init__(self, work: Callable[[Progress], Total]) -> None:
        self._is_closed = False
        self._latest: tuple[Stage, float] = ("counting", 0.0)
        self._pool = ThreadPoolExecutor(1)
        self._future = self._pool.submit(work, self._note)

    def result(self, progress: Progress) -> Total:
        """Wait for the step. `progress` runs on this thread, and can cancel the wait by raising."""
        while not wait([self._future], timeout=0.2).done:
            progress(*self._latest)
        return self._future.result()

    def close(self) -> None:
        self._is_closed = True
        self._pool.shutdown()

    def _note(self, stage: Stage, done: float) -> None:
        if self._is_closed:
            raise CancelledError
        self._latest = stage, done


def reduce_on_threads(
    items: Sequence[Item],
    start: Callable[[], Total],
    add: Callable[[Total, Item], None],
    on_progress: Callable[[float], None],
) -> list[Total]:
    """Return the threads' totals. `on_progress` runs on this thread, and can cancel the work by raising."""
    with closing(ThreadedReduce(start, add)) as reducer:
        for begun, item in enumerate(items):
            reducer.put(item)
            on_progress(begun / len(items))
        totals = reducer.take_totals()
    on_progress(1.0)
    return totals
