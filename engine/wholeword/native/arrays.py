"""Memory that is quick to work with: large arrays, and fewer rounds of Python's cycle collector."""

import gc
import mmap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_HUGE_PAGE = 2 << 20
_REUSED_BYTES = 32 << 20
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def mapped_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array straight from the system: what is never touched takes no memory, and all goes back when freed.

    No record lies across cache lines, and a large array gets huge pages, which makes random reads quicker.
    """
    size_in_bytes = size * np.dtype(dtype).itemsize
    if size_in_bytes < _HUGE_PAGE // 2:
        return np.zeros(size, dtype)
    try:
        memory = mmap.mmap(-1, size_in_bytes + 2 * _HUGE_PAGE, access=mmap.ACCESS_COPY)
    except OSError:
        raise MemoryError(f"Cannot allocate {size_in_bytes:,} bytes.") from None
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype, size, -np.frombuffer(memory, np.uint8).ctypes.data % _HUGE_PAGE)


def reuse_freed_blocks() -> None:
    """Have `malloc` keep blocks of a shard's size when they are freed, since new pages are slow to get.

    glibc keeps up to twice the largest block that was ever freed, and NumPy asks for huge pages under its
    large arrays. Nothing here is touched, so it takes no memory until it is used.
    """
    np.empty(_REUSED_BYTES * 5 // 8, np.uint8)
    halves = [np.empty(_REUSED_BYTES // 2, np.uint8) for _ in range(2)]
    del halves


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
