"""Entries with their ids, written by kernels: tiktoken's file of ranks, and the members of a JSON object.

Their slow twins, `tiktoken_files.write_ranks` and orjson, take what these cannot.
"""

from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np
from numpy.typing import NDArray

from wholeword.native.kernels import I64, U8, kernel, step
from wholeword.training.byte_level import BYTE_OF_CHARACTER

_BASE64 = np.frombuffer(f"{ascii_uppercase}{ascii_lowercase}{digits}+/".encode(), np.uint8)
_FILLER, _BLANK, _LINE_FEED, _ZERO, _QUOTE, _COLON, _COMMA = b'= \n0":,'
_LINE_OVERHEAD = 24
"""Any id, and the fillers or quotes and the separators around it."""


def spelled_ranks(entries: Sequence[str], ranks: Sequence[int]) -> bytes | None:
    """None if an entry is not spelled in the byte alphabet."""
    units = np.frombuffer("\n".join([*entries, ""]).encode("utf-16-le"), "<u2")
    values = BYTE_OF_CHARACTER.take(units, mode="clip")
    if np.count_nonzero(values < 0) != len(entries):
        return None
    lines = np.empty(2 * len(values) + _LINE_OVERHEAD * len(entries), np.uint8)
    return lines[: _write_ranks(values, _as_array(ranks), lines)].tobytes()


def json_members(lines: bytes, ids: Sequence[int]) -> bytes:
    """`lines` has a key for each id, escaped already and followed by a line feed."""
    members = np.empty(len(lines) + _LINE_OVERHEAD * len(ids), np.uint8)
    return members[: _write_members(np.frombuffer(lines, np.uint8), _as_array(ids), members)][:-1].tobytes()


def _as_array(ids: Sequence[int]) -> I64:
    return np.arange(ids.start, ids.stop, ids.step) if isinstance(ids, range) else np.array(ids, np.int64)


@kernel
def _write_ranks(values: NDArray[np.int16], ranks: I64, lines: U8) -> int:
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


@kernel
def _write_members(lines: U8, ids: I64, members: U8) -> int:
    """Each is followed by a comma. Returns their size."""
    at = size = 0
    for number in ids:
        members[size] = _QUOTE
        while lines[at] != _LINE_FEED:
            members[size + 1] = lines[at]
            at, size = at + 1, size + 1
        members[size + 1], members[size + 2] = _QUOTE, _COLON
        size = _write_number(number, members, size + 3)
        members[size] = _COMMA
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
