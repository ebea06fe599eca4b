"""Finds the best pair under `frequency`, from a heap of the commonest pairs alone.

A count only falls, so an old key is still a bound, and a pair below the band cannot beat one within it. When
the heap runs empty, the band is lowered and filled from all the pairs. Most pairs never enter it.
"""

from math import inf

import numpy as np

from wholeword.native.kernels import prefetch, routine, step
from wholeword.training.merges.pair_heap import BRANCHES, push, sift_down
from wholeword.training.merges.state import TAKEN, UNTRACKED, MergeState

_NEXT_BAND = 0.75


@step
def take_commonest(state: MergeState) -> tuple[int, float]:
    """The pair with the highest count, which is never offered again, and that count; -inf if none is left."""
    tally, heap = state.tally[0], state.heap
    while tally.heap or _lower_band(state):
        top, own = heap[0], state.pairs[heap[0].pair]
        pair, count = top.pair, float(own.count)
        is_best = count == top.key
        source, key = 0, count
        if is_best or count < tally.band:
            tally.heap -= 1
            source, key = tally.heap, heap[tally.heap].key
        sift_down(state, 0, key, heap[source].parts, heap[source].pair)
        for next_best in range(min(BRANCHES + 1, tally.heap)):
            prefetch(state.pairs, heap[next_best].pair)
        if is_best:
            own.level = TAKEN
            return pair, count
    return UNTRACKED, -inf


@step
def offer_in_band(state: MergeState, pair: int) -> None:
    count = float(state.pairs[pair].count)
    if count >= state.tally[0].band:
        push(state, pair, count)


@routine
def _lower_band(state: MergeState) -> bool:
    """False if no pair is left."""
    tally = state.tally[0]
    while not tally.heap and tally.band > 1:
        tally.band = max(float(int(tally.band * _NEXT_BAND)), 1.0)
        band = tally.band
        for pair in range(UNTRACKED + 1, tally.pairs):
            own = state.pairs[np.uint64(pair)]
            if float(own.count) >= band and own.level != TAKEN:
                push(state, pair, float(own.count))
    return bool(tally.heap)
