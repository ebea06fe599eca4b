"""This module allocates the large arrays that kernels read at random."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_HUGE_PAGE = 2 << 20


def mapped_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return zeros whose pages take memory only once they are touched, and go back to the system when freed.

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
