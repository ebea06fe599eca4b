"""tiktoken's file of ranks, written straight from byte-level entries.

`tiktoken_files.write_ranks` is its slow twin, and takes what this cannot.
"""

from collections.abc import Collection
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np
from numpy.typing import NDArray

from wholeword.byte_level import BYTE_OF_CHARACTER
from wholeword.kernels import I64, U8, kernel, step

_BASE64 = np.frombuffer(f"{ascii_uppercase}{ascii_lowercase}{digits}+/".encode(), np.uint8)
_FILLER, _BLANK, _LINE_FEED, _ZERO = b"= \n0"
_LINE_OVERHEAD = 24
"""Fillers, a blank, any rank and a line feed."""


def spelled_ranks(entries: Collection[str], ranks: Collection[int]) -> bytes | None:
    """None if an entry is not spelled in the byte alphabet."""
    units = np.frombuffer("\n".join([*entries, ""]).encode("utf-16-le"), "<u2")
    values = BYTE_OF_CHARACTER.take(units, mode="clip")
    if np.count_nonzero(values < 0) != len(entries):
        return None
    lines = np.empty(2 * len(values) + _LINE_OVERHEAD * len(entries), np.uint8)
    return lines[: _write_lines(values, np.fromiter(ranks, np.int64, len(entries)), lines)].tobytes()


@kernel
def _write_lines(values: NDArray[np.int16], ranks: I64, lines: U8) -> int:
    """`values` has each entry's bytes, and then -1. Returns the size of the lines."""
    at = size = 0
    for rank in ranks:
        while values[at] >= 0:
            bits = taken = 0
            while taken < 3 and values[at] >= 0:
                bits |= values[at] << 16 - 8 * taken
                at, taken = at + 1, taken + 1
            for place in range(4):
                lines[size + place] = _BASE64[bits >> 18 - 6 * place & 63] if place <= taken else _FILLER
            size += 4
        lines[size] = _BLANK
        size = _write_number(rank, lines, size + 1)
        lines[size] = _LINE_FEED
        at, size = at + 1, size + 1
    return size


@step
def _write_number(number: int, lines: U8, start: int) -> int:
    end, rest = start + 1, number
    while rest > 9:
        end, rest = end + 1, rest // 10
    for at in range(end - 1, start - 1, -1):
        lines[at], number = _ZERO + number % 10, number // 10
    return end
