"""Array operations on spans of a text, so that no figure needs a Python step per word or token."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholeword.kernels import I64, kernel

Points = NDArray[np.uint32]
"""A text as its code points, so that positions are those of a Python string."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Labels(NamedTuple):
    of_span: I64
    """The same number for spans of the same text, counted up from 0 in order of first appearance."""
    first: I64
    """For each label, the first span that has it."""


def code_points(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def label_spans(points: Points, starts: I64, ends: I64) -> Labels:
    slots = np.zeros(1 << (2 * len(starts)).bit_length(), np.int32)
    labels, first = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    count = _label(points, starts, ends, slots, labels, first)
    return Labels(labels, first[:count].copy())


def ranges(starts: I64, lengths: I64) -> I64:
    """Each `range(start, start + length)`, end to end."""
    before = np.cumsum(lengths) - lengths
    return np.repeat(starts - before, lengths) + np.arange(lengths.sum())


def bounds(lengths: I64 | list[int]) -> I64:
    """Where each of several parts starts when they are laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def slices(text: str, starts: I64, ends: I64) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def commonest_in_groups(groups: I64, weights: I64) -> I64:
    """For each group in ascending order, the index of its heaviest member; the first among equals."""
    order = np.lexsort((-weights, groups))
    return order[np.flatnonzero(np.diff(groups[order], prepend=-1))]


@kernel
def _label(points: Points, starts: I64, ends: I64, slots: NDArray[np.int32], labels: I64, first: I64) -> int:
    """`slots` is an open-addressed table of labels plus one. Texts are compared, so no hash is trusted."""
    count, last = 0, len(slots) - 1
    for span in range(len(starts)):
        start, length = starts[span], ends[span] - starts[span]
        digest = np.uint64(length)
        for at in range(start, start + length):
            digest = (digest ^ np.uint64(points[at])) * _MULTIPLIER
        slot = np.int64(digest >> np.uint64(32)) & last
        while slots[slot]:
            other = first[slots[slot] - 1]
            if ends[other] - starts[other] == length:
                same = 0
                while same < length and points[start + same] == points[starts[other] + same]:
                    same += 1
                if same == length:
                    break
            slot = (slot + 1) & last
        if not slots[slot]:
            first[count] = span
            count += 1
            slots[slot] = count
        labels[span] = slots[slot] - 1
    return count
