"""Parsed tables and loaded tokenizers, kept in memory. What they are made from never changes."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Cache(Generic[Value]):
    """Drops the least recently used. Callers check first that the owner exists in their workspace."""

    def __init__(self, budget_bytes: int, size_of: Callable[[Value], int]) -> None:
        self._budget_bytes, self._size_of = budget_bytes, size_of
        self._values: OrderedDict[tuple[str, str], Value] = OrderedDict()
        self._lock = threading.Lock()
        # Fifty requests for one table should parse it once, without holding up requests for others.
        self._loading = threading.Lock()

    def get(self, owner_id: str, name: str, load: Callable[[], Value]) -> Value:
        if (value := self._recall((owner_id, name))) is not None:
            return value
        with self._loading:
            if (value := self._recall((owner_id, name))) is None:
                self._keep((owner_id, name), value := load())
        return value

    def _recall(self, key: tuple[str, str]) -> Value | None:
        with self._lock:
            if key in self._values:
                self._values.move_to_end(key)
            return self._values.get(key)

    def _keep(self, key: tuple[str, str], value: Value) -> None:
        with self._lock:
            self._values[key] = value
            while (
                len(self._values) > 1 and sum(map(self._size_of, self._values.values())) > self._budget_bytes
            ):
                self._values.popitem(last=False)
