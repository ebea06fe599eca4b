"""Finds the best pair under `frequency`, from a heap of only the most frequent pairs.

A count can only fall, so an old key is still an upper bound, and a pair below the heap's threshold cannot
beat one above it. An empty heap is refilled at a lower threshold. Most pairs never enter the heap.
"""

from math import inf

import numpy as np

from wholeword.native.kernels import prefetch, routine, step
from wholeword.training.merges.pair_heap import BRANCHES, push, sift_down
from wholeword.training.merges.state import TAKEN, UNTRACKED, MergeState

_THRESHOLD_DECAY = 0.75


@step
def take_most_frequent(state: MergeState) -> tuple[int, float]:
    """Remove and return the pair with the highest count, and that count. It is -inf if no pair is left."""
    counters, heap = state.counters[0], state.heap
    while counters.heap or _refill_heap(state):
        top, pair = heap[0], state.pairs[heap[0].pair]
        pair_id, count = top.pair, float(pair.count)
        is_best = count == top.key
        # The top entry either sinks with its current count as its key, or gives way to the last entry.
        source, key = 0, count
        if is_best or count < counters.heap_threshold:
            counters.heap -= 1
            source, key = counters.heap, heap[counters.heap].key
        sift_down(state, 0, key, heap[source].parts, heap[source].pair)
        for next_best in range(min(BRANCHES + 1, counters.heap)):
            prefetch(state.pairs, heap[next_best].pair)
        if is_best:
            pair.level = TAKEN
            return pair_id, count
    return UNTRACKED, -inf


@step
def push_if_frequent(state: MergeState, pair_id: int) -> None:
    count = float(state.pairs[pair_id].count)
    if count >= state.counters[0].heap_threshold:
        push(state, pair_id, count)


@routine
def _refill_heap(state: MergeState) -> bool:
    """Lower the threshold until the heap holds a pair. Return False if no pair is left."""
    counters = state.counters[0]
    while not counters.heap and counters.heap_threshold > 1:
        counters.heap_threshold = max(float(int(counters.heap_threshold * _THRESHOLD_DECAY)), 1.0)
        threshold = counters.heap_threshold
        for pair_id in range(UNTRACKED + 1, counters.pairs):
            pair = state.pairs[np.uint64(pair_id)]
            if float(pair.count) >= threshold and pair.level != TAKEN:
                push(state, pair_id, float(pair.count))
    return bool(counters.heap)
