"""Finds the best pair exactly, from a heap of upper bounds on the scores.

Under `frequency` a score only falls, so an old key is still a bound. Under the other rules a merge makes its
parts rarer, which raises the scores of their other pairs. A key therefore assumes that each part is as
rare as a floor below its count, and is renewed when the count sinks through. A symbol has a floor for each
level, the higher the closer. Pairs start at level 0, whose floor is zero, and climb only when their key gets
in the way, so that the many pairs far from the top are seldom renewed.
"""

from math import inf
from typing import Any

import numpy as np

from wholeword.kernels import prefetch, routine, step
from wholeword.training.merge_state import NONE, TOP_LEVEL, UNTRACKED, MergeState, Records
from wholeword.training.scores import FREQUENCY, LIKELIHOOD, RATIO, merge_score

_BRANCHES = 4
_SLACK_BITS = 3
"""Each level's floor lies eight times closer to the count than the one before."""
_ROUNDING = 1e-11
"""Per occurrence, far more than rounding can move a likelihood."""
_TAKEN = -1


@routine
def take_best(state: MergeState) -> tuple[int, float]:
    """The pair with the highest score, which is never offered again, and that score; -inf if none is left."""
    heap, waiting, size = state.heap, state.scratch, state.tally[0].heap
    best, best_score, best_parts = UNTRACKED, -inf, 0
    waiting[0], depth = 0, min(size, 1)
    while depth:
        depth -= 1
        index = waiting[depth]
        entry = heap[index]
        # Below a key that cannot win, nothing can.
        if not _precedes(entry.key, entry.parts, best_score, best_parts):
            continue
        if _lower_key(state, index):
            score = _score(state, entry.pair)
            if _precedes(score, entry.parts, best_score, best_parts):
                best, best_score, best_parts = entry.pair, score, entry.parts
            for child in range(_BRANCHES * index + 1, min(_BRANCHES * (index + 1) + 1, size)):
                waiting[depth] = child
                depth += 1
        else:
            depth += 1
    state.pairs[best].level = _TAKEN
    return best, best_score


@routine
def push(state: MergeState, pair: int) -> None:
    tally, own = state.tally[0], state.pairs[pair]
    own.level = 0
    tally.heap += 1
    _sift_up(state, tally.heap - 1, _bound(state, pair), own.left << 32 | own.right, pair)


@routine
def raise_key(state: MergeState, pair: int) -> None:
    """Call when a pair's score may have risen."""
    own = state.pairs[pair]
    # Under `likelihood`, a key of level 0 covers every lower count too.
    if own.level > 0 or state.tally[0].rule == RATIO:
        entry, key = state.heap[own.heap_index], _bound(state, pair)
        if key > entry.key:
            _sift_up(state, own.heap_index, key, entry.parts, pair)


@step
def set_floors(state: MergeState, symbol: int) -> None:
    """Call for a symbol that no key rests on yet."""
    for level in range(1, TOP_LEVEL + 1):
        floor = _floor(state, symbol, level)
        floor.count, floor.first_watcher = state.symbols[symbol].count, NONE


@routine
def renew_floors(state: MergeState, symbol: int) -> None:
    """Call when a symbol's count has fallen."""
    count, lowest = state.symbols[symbol].count, 0
    for level in range(1, TOP_LEVEL + 1):
        floor = _floor(state, symbol, level)
        if floor.count > count:
            floor.count = max(count - (count >> _SLACK_BITS * level - 1), lowest)
            _renew_watchers(state, symbol, level)
        lowest = floor.count


@step
def _renew_watchers(state: MergeState, symbol: int, level: int) -> None:
    """Those that have left the level are dropped from the list."""
    floor = _floor(state, symbol, level)
    watcher, floor.first_watcher = floor.first_watcher, NONE
    while watcher != NONE:
        own = state.watchers[watcher]
        following = own.next
        if state.pairs[own.pair].level == level and state.pairs[own.pair].count:
            raise_key(state, own.pair)
            own.next, floor.first_watcher = floor.first_watcher, watcher
        watcher = following


@step
def _lower_key(state: MergeState, index: int) -> bool:
    """Bring an entry's key closer to its score. True if it stays where it is, and is as close as can be."""
    entry, is_frequency = state.heap[index], state.tally[0].rule == FREQUENCY
    pair, own = entry.pair, state.pairs[entry.pair]
    if 0 <= own.level < TOP_LEVEL and not is_frequency:
        own.level += 1
        _watch(state, own.left, pair)
        _watch(state, own.right, pair)
    key = _bound(state, pair)
    if key < entry.key:
        _sift_down(state, index, key, entry.parts, pair)
    return bool(entry.pair == pair and key > -inf and (is_frequency or own.level == TOP_LEVEL))


@step
def _watch(state: MergeState, symbol: int, pair: int) -> None:
    tally, floor = state.tally[0], _floor(state, symbol, state.pairs[pair].level)
    watcher = state.watchers[tally.watchers]
    watcher.pair, watcher.next, floor.first_watcher = pair, floor.first_watcher, tally.watchers
    tally.watchers += 1


@step
def _floor(state: MergeState, symbol: int, level: int) -> Any:
    return state.floors[TOP_LEVEL * symbol + level - 1]


@step
def _score(state: MergeState, pair: int) -> float:
    own, tally = state.pairs[pair], state.tally[0]
    left, right = state.symbols[own.left].count, state.symbols[own.right].count
    return merge_score(tally.rule, own.count, left, right, tally.total, own.left == own.right)


@step
def _bound(state: MergeState, pair: int) -> float:
    own, tally = state.pairs[pair], state.tally[0]
    if own.level == _TAKEN or own.count == 0:
        return -inf
    equal_parts = own.level > 0 and own.left == own.right
    left = right = own.count * (2 if equal_parts else 1)
    if own.level > 0:
        left = max(left, _floor(state, own.left, own.level).count)
        right = max(right, _floor(state, own.right, own.level).count)
    score = merge_score(tally.rule, own.count, left, right, tally.total, equal_parts)
    return score + (_ROUNDING * own.count if tally.rule == LIKELIHOOD else 0.0)


@step
def _precedes(key: float, parts: int, other_key: float, other_parts: int) -> bool:
    return (key > other_key) | ((key == other_key) & (parts < other_parts))


@routine
def _sift_up(state: MergeState, index: int, key: float, parts: int, pair: int) -> None:
    while index:
        above = (index - 1) // _BRANCHES
        parent = state.heap[above]
        if not _precedes(key, parts, parent.key, parent.parts):
            break
        _put(state, index, parent.key, parent.parts, parent.pair)
        index = above
    _put(state, index, key, parts, pair)


@step
def _sift_down(state: MergeState, index: int, key: float, parts: int, pair: int) -> None:
    heap, last = state.heap, state.tally[0].heap - 1
    while _BRANCHES * index < last:
        first = _BRANCHES * index + 1
        for child in range(first, first + _BRANCHES):
            prefetch(heap, _BRANCHES * child + 2)
        below = _better(heap, first, min(first + 1, last))
        below = _better(heap, below, _better(heap, min(first + 2, last), min(first + 3, last)))
        child = heap[below]
        if _precedes(key, parts, child.key, child.parts):
            break
        _put(state, index, child.key, child.parts, child.pair)
        index = below
    _put(state, index, key, parts, pair)


@step
def _better(heap: Records, index: int, other: int) -> int:
    """Without a branch, which the processor would guess wrong half of the time."""
    one, another = heap[np.uint64(index)], heap[np.uint64(other)]
    return index + ((other - index) & -int(_precedes(another.key, another.parts, one.key, one.parts)))


@step
def _put(state: MergeState, index: int, key: float, parts: int, pair: int) -> None:
    entry = state.heap[index]
    entry.key, entry.parts, entry.pair = key, parts, pair
    # Only `raise_key` needs to find a pair's entry.
    if state.tally[0].rule != FREQUENCY:
        state.pairs[pair].heap_index = index
