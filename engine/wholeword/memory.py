"""Memory that is quick to work with: aligned arrays, and fewer rounds of Python's cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_CACHE_LINE, _HUGE_PAGE = 64, 2 << 20
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def aligned_empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """For an array that is read at random: it starts on a cache line, or if large on a huge page."""
    size_in_bytes = size * np.dtype(dtype).itemsize
    alignment = _HUGE_PAGE if size_in_bytes >= _HUGE_PAGE else _CACHE_LINE
    memory = np.empty(size_in_bytes + alignment, np.uint8)
    start = -memory.ctypes.data % alignment
    return memory[start : start + size_in_bytes].view(dtype)


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    array = aligned_empty(size, dtype)
    array.view(np.uint8).fill(0)
    return array


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """A vocabulary is many small objects without cycles, and searching them took a sixth of a short run."""
    usual = gc.get_threshold()
    # If collection is off or rare already, perhaps through another thread, that is not ours to undo.
    is_ours = 0 < usual[0] < _OBJECTS_BETWEEN_COLLECTIONS
    if is_ours:
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if is_ours:
            gc.set_threshold(*usual)
