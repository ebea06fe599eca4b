"""A heap of pairs, with the highest key on top, and of equal keys the one with the lowest parts."""

import numpy as np

from wholeword.native.kernels import Records, prefetch, step
from wholeword.training.merges.scores import FREQUENCY
from wholeword.training.merges.state import MergeState

BRANCHES = 4


@step
def push(state: MergeState, pair: int, key: float) -> None:
    tally, own = state.tally[0], state.pairs[pair]
    tally.heap += 1
    sift_up(state, tally.heap - 1, key, own.left << 32 | own.right, pair)


@step
def precedes(key: float, parts: int, other_key: float, other_parts: int) -> bool:
    return (key > other_key) | ((key == other_key) & (parts < other_parts))


@step
def sift_up(state: MergeState, index: int, key: float, parts: int, pair: int) -> None:
    while index:
        above = (index - 1) // BRANCHES
        parent = state.heap[above]
        if not precedes(key, parts, parent.key, parent.parts):
            break
        _put(state, index, parent.key, parent.parts, parent.pair)
        index = above
    _put(state, index, key, parts, pair)


@step
def sift_down(state: MergeState, index: int, key: float, parts: int, pair: int) -> None:
    heap, last = state.heap, state.tally[0].heap - 1
    while BRANCHES * index < last:
        first = BRANCHES * index + 1
        for child in range(first, first + BRANCHES):
            prefetch(heap, BRANCHES * child + 2)
        below = _better(heap, first, min(first + 1, last))
        below = _better(heap, below, _better(heap, min(first + 2, last), min(first + 3, last)))
        child = heap[below]
        if precedes(key, parts, child.key, child.parts):
            break
        _put(state, index, child.key, child.parts, child.pair)
        index = below
    _put(state, index, key, parts, pair)


@step
def _better(heap: Records, index: int, other: int) -> int:
    """Without a branch, which the processor would guess wrong half of the time."""
    one, another = heap[np.uint64(index)], heap[np.uint64(other)]
    return index + ((other - index) & -int(precedes(another.key, another.parts, one.key, one.parts)))


@step
def _put(state: MergeState, index: int, key: float, parts: int, pair: int) -> None:
    entry = state.heap[index]
    entry.key, entry.parts, entry.pair = key, parts, pair
    # Only `raise_key` needs to find a pair's entry.
    if state.tally[0].rule != FREQUENCY:
        state.pairs[pair].heap_index = index
