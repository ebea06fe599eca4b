"""Finds the best pair under `likelihood` or `ratio` exactly, from a heap of upper bounds on the scores.

A merge makes its parts rarer, which raises the scores of their other pairs. A key therefore assumes that each
part is as rare as a floor below its count, and is renewed when the count sinks through. A symbol has a floor
for each level, the higher the closer. Pairs start at level 0, whose floor is zero, and climb only when their
key gets in the way, so that the many pairs far from the top are seldom renewed.
"""

from math import inf
from typing import Any

from wholeword.native.kernels import routine, step
from wholeword.training.merges.pair_heap import BRANCHES, precedes, push, sift_down, sift_up
from wholeword.training.merges.scores import LIKELIHOOD, RATIO, merge_score
from wholeword.training.merges.state import NONE, TAKEN, TOP_LEVEL, UNTRACKED, MergeState

_SLACK_BITS = 3
"""Each level's floor lies eight times closer to the count than the one before."""
_ROUNDING = 1e-11
"""Per occurrence, far more than rounding can move a likelihood."""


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
        if not precedes(entry.key, entry.parts, best_score, best_parts):
            continue
        if _lower_key(state, index):
            score = _score(state, entry.pair)
            if precedes(score, entry.parts, best_score, best_parts):
                best, best_score, best_parts = entry.pair, score, entry.parts
            for child in range(BRANCHES * index + 1, min(BRANCHES * (index + 1) + 1, size)):
                waiting[depth] = child
                depth += 1
        else:
            depth += 1
    state.pairs[best].level = TAKEN
    return best, best_score


@routine
def offer_with_bound(state: MergeState, pair: int) -> None:
    push(state, pair, _bound(state, pair))


@routine
def raise_key(state: MergeState, pair: int) -> None:
    """Call when a pair's score may have risen."""
    own = state.pairs[pair]
    # Under `likelihood`, a key of level 0 covers every lower count too.
    if own.level > 0 or state.tally[0].rule == RATIO:
        entry, key = state.heap[own.heap_index], _bound(state, pair)
        if key > entry.key:
            sift_up(state, own.heap_index, key, entry.parts, pair)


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
    entry = state.heap[index]
    pair, own = entry.pair, state.pairs[entry.pair]
    if 0 <= own.level < TOP_LEVEL:
        own.level += 1
        _watch(state, own.left, pair)
        _watch(state, own.right, pair)
    key = _bound(state, pair)
    if key < entry.key:
        sift_down(state, index, key, entry.parts, pair)
    return bool(entry.pair == pair and key > -inf and own.level == TOP_LEVEL)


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
    if own.level == TAKEN or own.count == 0:
        return -inf
    equal_parts = own.level > 0 and own.left == own.right
    left = right = own.count * (2 if equal_parts else 1)
    if own.level > 0:
        left = max(left, _floor(state, own.left, own.level).count)
        right = max(right, _floor(state, own.right, own.level).count)
    score = merge_score(tally.rule, own.count, left, right, tally.total, equal_parts)
    return score + (_ROUNDING * own.count if tally.rule == LIKELIHOOD else 0.0)
