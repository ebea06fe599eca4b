"""Shares work out to threads. Kernels release the GIL, so they run on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import TypeVar

from wholeword.kernels import usable_cores

Item = TypeVar("Item")
Total = TypeVar("Total")


def fold_on_threads(
    items: Sequence[Item],
    start: Callable[[], Total],
    add: Callable[[Total, Item], None],
    on_progress: Callable[[float], None],
) -> list[Total]:
    """Add each item to one of several totals, no two at a time to the same, and return the totals.

    `on_progress` is called on the caller's thread; if it raises, items not yet begun are left.
    """
    totals = [start() for _ in range(max(1, min(usable_cores(), len(items))))]
    idle: SimpleQueue[Total] = SimpleQueue()
    for total in totals:
        idle.put(total)

    def add_to_idle_total(item: Item) -> None:
        total = idle.get()
        try:
            add(total, item)
        finally:
            idle.put(total)

    pool = ThreadPoolExecutor(len(totals))
    try:
        for done, future in enumerate(
            as_completed([pool.submit(add_to_idle_total, item) for item in items]), 1
        ):
            future.result()
            on_progress(done / len(items))
    finally:
        pool.shutdown(cancel_futures=True)
    return totals
