"""This module has array operations on spans of a text, so that no metric loops over tokens in Python."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholeword.native.kernels import HASH_FACTOR, I32, I64, kernel

Points = NDArray[np.uint32]
"""A text is held as its code points, so that its positions are those of a Python string."""


class Labels(NamedTuple):
    of_span: I64
    """Spans with the same text have the same label. Labels count up from 0 in order of first appearance."""
    first: I64
    """This gives the first span that has each label."""


def code_points(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def label_spans(points: Points, starts: I64, ends: I64) -> Labels:
    labels, first = np.empty((2, len(starts)), np.int64)
    # Most spans repeat, and a table sized for the distinct ones stays in the processor's cache.
    for bits in range(min(17, (2 * len(starts) + 2).bit_length()), 40, 2):
        count = _label(points, starts, ends, np.zeros((1 << bits, 3), np.int32), labels, first)
        if count >= 0:
            break
    return Labels(labels, first[:count].copy())


def distinct(values: I64) -> I64:
    """Do what `np.unique` does. Its hashing is several times slower than sorting nearly ordered values."""
    ordered = np.sort(values, axis=None)
    return np.compress(np.diff(ordered, prepend=ordered[:1] - 1) != 0, ordered)


def ranges(starts: I64, lengths: I64) -> I64:
    """Concatenate every `range(start, start + length)`."""
    positions: I64 = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    positions += np.arange(len(positions))
    return positions


def offsets_of(lengths: I64 | list[int]) -> I64:
    """Return where each part starts when the parts are laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def slices(text: str, starts: I64, ends: I64) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


@kernel
def _label(points: Points, starts: I64, ends: I64, slots: I32, labels: I64, first: I64) -> int:
    """Fill `labels` and `first`. Return the number of labels, or -1 if they overfill the hash table.

    A row of `slots` holds a label plus one, and its text's start and length. Texts are compared in full.
    """
    count, last = 0, len(slots) - 1
    for span in range(len(starts)):
        start, length = np.uint64(starts[span]), np.uint64(ends[span] - starts[span])
        digest = length
        for at in range(start, start + length):
            digest = (digest ^ np.uint64(points[at])) * HASH_FACTOR
        slot = np.int64(digest >> np.uint64(32)) & last
        while slots[slot, 0]:
            if slots[slot, 2] == ends[span] - starts[span]:
                known, differs = np.uint64(slots[slot, 1]), False
                for at in range(length):
                    differs |= points[start + at] != points[known + at]
                if not differs:
                    break
            slot = (slot + 1) & last
        if not slots[slot, 0]:
            if 8 * count > 5 * last:
                return -1
            first[count] = span
            count += 1
            slots[slot, 0], slots[slot, 1], slots[slot, 2] = count, start, length
        labels[span] = slots[slot, 0] - 1
    return count
