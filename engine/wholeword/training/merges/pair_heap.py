"""A max-heap of pairs. Of two equal keys, the pair with the lower symbol ids comes first."""

import numpy as np

from wholeword.native.kernels import Records, prefetch, step
from wholeword.training.merges.scores import FREQUENCY
from wholeword.training.merges.state import MergeState

BRANCHES = 4


@step
def push(state: MergeState, pair_id: int, key: float) -> None:
    counters, pair = state.counters[0], state.pairs[pair_id]
    counters.heap += 1
    sift_up(state, counters.heap - 1, key, pair.left << 32 | pair.right, pair_id)


@step
def precedes(key: float, parts: int, other_key: float, other_parts: int) -> bool:
    return (key > other_key) | ((key == other_key) & (parts < other_parts))


@step
def sift_up(state: MergeState, index: int, key: float, parts: int, pair_id: int) -> None:
    while index:
        parent_index = (index - 1) // BRANCHES
        parent = state.heap[parent_index]
        if not precedes(key, parts, parent.key, parent.parts):
            break
        _put(state, index, parent.key, parent.parts, parent.pair)
        index = parent_index
    _put(state, index, key, parts, pair_id)


@step
def sift_down(state: MergeState, index: int, key: float, parts: int, pair_id: int) -> None:
    heap, last = state.heap, state.counters[0].heap - 1
    while BRANCHES * index < last:
        first = BRANCHES * index + 1
        for child in range(first, first + BRANCHES):
            prefetch(heap, BRANCHES * child + 2)
        child_index = _better(heap, first, min(first + 1, last))
        child_index = _better(heap, child_index, _better(heap, min(first + 2, last), min(first + 3, last)))
        child = heap[child_index]
        if precedes(key, parts, child.key, child.parts):
            break
        _put(state, index, child.key, child.parts, child.pair)
        index = child_index
    _put(state, index, key, parts, pair_id)


@step
def _better(heap: Records, index: int, other: int) -> int:
    """Return the index whose entry comes first. A branch here would be mispredicted half of the time."""
    one, another = heap[np.uint64(index)], heap[np.uint64(other)]
    return index + ((other - index) & -int(precedes(another.key, another.parts, one.key, one.parts)))


@step
def _put(state: MergeState, index: int, key: float, parts: int, pair_id: int) -> None:
    entry = state.heap[index]
    entry.key, entry.parts, entry.pair = key, parts, pair_id
    # Only `raise_key` needs to find a pair's entry.
    if state.counters[0].rule != FREQUENCY:
        state.pairs[pair_id].heap_index = index
