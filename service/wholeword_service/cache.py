"""Keep parsed tables and loaded tokenizers in memory. What they are made from never changes."""

import threading
from collections.abc import Callable
from typing import TypeVar

from cachetools import LRUCache, cached

Value = TypeVar("Value")

Cache = Callable[[str, str, Callable[[], Value]], Value]
"""A cache takes an owner's id, a name and a loader. Callers first check the owner's workspace."""


def new_cache(budget_bytes: int, size_of: Callable[[Value], int]) -> Cache[Value]:
    # A value that exceeds the whole budget is kept too, alone, so that it is not loaded for every request.
    values: LRUCache[object, Value] = LRUCache(budget_bytes, lambda value: min(size_of(value), budget_bytes))
    loading = threading.Lock()

    @cached(values, key=lambda owner_id, name, load: (owner_id, name), condition=threading.Condition())
    def get(owner_id: str, name: str, load: Callable[[], Value]) -> Value:
        # Loading takes much memory, so only one value is loaded at a time.
        with loading:
            return load()

    return get
