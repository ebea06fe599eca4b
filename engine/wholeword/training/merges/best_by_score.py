"""Finds the best pair under `likelihood` or `ratio` exactly, from a heap of upper bounds on the scores.

A merge makes its parts rarer, which raises the scores of their other pairs. A key therefore assumes that each
part is as rare as a floor, which is a lower bound on its count. When the count falls below a floor, the keys
of that floor's dependent pairs are updated. A symbol has one floor for each level, and higher levels are
tighter. A pair starts at level 0, whose floor is zero, and moves up only when the search reaches its key. The
many pairs that are far from the top are therefore seldom updated.
"""

from math import inf
from typing import Any

from wholeword.native.kernels import routine, step
from wholeword.training.merges.pair_heap import BRANCHES, precedes, push, sift_down, sift_up
from wholeword.training.merges.scores import LIKELIHOOD, RATIO, merge_score
from wholeword.training.merges.state import TAKEN, TOP_LEVEL, UNTRACKED, MergeState

_END_OF_LIST = -1
_SLACK_BITS = 3
"""Each level's floor lies eight times closer to the count than the one before."""
_ROUNDING = 1e-11
"""This margin for each occurrence is far more than rounding can change a likelihood."""


@routine
def take_best(state: MergeState) -> tuple[int, float]:
    """Take the pair with the highest score, and return it with that score. It is -inf if no pair is left."""
    heap, stack, size = state.heap, state.scratch, state.counters[0].heap
    best, best_score, best_parts = UNTRACKED, -inf, 0
    stack[0], depth = 0, min(size, 1)
    while depth:
        depth -= 1
        index = stack[depth]
        entry = heap[index]
        # If this key cannot win, no key below it can.
        if not precedes(entry.key, entry.parts, best_score, best_parts):
            continue
        if _tighten_key(state, index):
            score = _score(state, entry.pair)
            if precedes(score, entry.parts, best_score, best_parts):
                best, best_score, best_parts = entry.pair, score, entry.parts
            for child in range(BRANCHES * index + 1, min(BRANCHES * (index + 1) + 1, size)):
                stack[depth] = child
                depth += 1
        else:
            depth += 1  # The same index is looked at again.
    state.pairs[best].level = TAKEN
    return best, best_score


@routine
def push_with_bound(state: MergeState, pair_id: int) -> None:
    push(state, pair_id, _upper_bound(state, pair_id))


@routine
def raise_key(state: MergeState, pair_id: int) -> None:
    """Update the key of a pair whose score may have risen."""
    pair = state.pairs[pair_id]
    # Under `likelihood`, a key of level 0 covers every lower count too.
    if pair.level > 0 or state.counters[0].rule == RATIO:
        entry, key = state.heap[pair.heap_index], _upper_bound(state, pair_id)
        if key > entry.key:
            sift_up(state, pair.heap_index, key, entry.parts, pair_id)


@step
def init_floors(state: MergeState, symbol: int) -> None:
    """Set the floors of a symbol that has no dependent pairs yet."""
    for level in range(1, TOP_LEVEL + 1):
        floor = _floor(state, symbol, level)
        floor.count, floor.first_dependent = state.symbols[symbol].count, _END_OF_LIST


@routine
def update_floors(state: MergeState, symbol: int) -> None:
    """Lower the floors that a symbol's count has fallen below."""
    count, lowest = state.symbols[symbol].count, 0
    for level in range(1, TOP_LEVEL + 1):
        floor = _floor(state, symbol, level)
        if floor.count > count:
            floor.count = max(count - (count >> _SLACK_BITS * level - 1), lowest)
            _update_dependents(state, symbol, level)
        lowest = floor.count


@step
def _update_dependents(state: MergeState, symbol: int, level: int) -> None:
    """Update the keys of a floor's dependent pairs, and unlink the pairs that have left its level."""
    floor = _floor(state, symbol, level)
    link, floor.first_dependent = floor.first_dependent, _END_OF_LIST
    while link != _END_OF_LIST:
        dependent = state.dependents[link]
        next_link = dependent.next
        if state.pairs[dependent.pair].level == level and state.pairs[dependent.pair].count:
            raise_key(state, dependent.pair)
            dependent.next, floor.first_dependent = floor.first_dependent, link
        link = next_link


@step
def _tighten_key(state: MergeState, index: int) -> bool:
    """Bring an entry's key closer to its score. Return True if the key is tight and has not moved."""
    entry = state.heap[index]
    pair_id, pair = entry.pair, state.pairs[entry.pair]
    if 0 <= pair.level < TOP_LEVEL:
        pair.level += 1
        _add_dependent(state, pair.left, pair_id)
        _add_dependent(state, pair.right, pair_id)
    key = _upper_bound(state, pair_id)
    if key < entry.key:
        sift_down(state, index, key, entry.parts, pair_id)
    return bool(entry.pair == pair_id and key > -inf and pair.level == TOP_LEVEL)


@step
def _add_dependent(state: MergeState, symbol: int, pair_id: int) -> None:
    counters, floor = state.counters[0], _floor(state, symbol, state.pairs[pair_id].level)
    dependent = state.dependents[counters.dependents]
    dependent.pair, dependent.next = pair_id, floor.first_dependent
    floor.first_dependent = counters.dependents
    counters.dependents += 1


@step
def _floor(state: MergeState, symbol: int, level: int) -> Any:
    return state.floors[TOP_LEVEL * symbol + level - 1]


@step
def _score(state: MergeState, pair_id: int) -> float:
    pair, counters = state.pairs[pair_id], state.counters[0]
    left, right = state.symbols[pair.left].count, state.symbols[pair.right].count
    return merge_score(counters.rule, pair.count, left, right, counters.total, pair.left == pair.right)


@step
def _upper_bound(state: MergeState, pair_id: int) -> float:
    pair, counters = state.pairs[pair_id], state.counters[0]
    if pair.level == TAKEN or pair.count == 0:
        return -inf
    equal_parts = pair.level > 0 and pair.left == pair.right
    left = right = pair.count * (2 if equal_parts else 1)
    if pair.level > 0:
        left = max(left, _floor(state, pair.left, pair.level).count)
        right = max(right, _floor(state, pair.right, pair.level).count)
    score = merge_score(counters.rule, pair.count, left, right, counters.total, equal_parts)
    return score + (_ROUNDING * pair.count if counters.rule == LIKELIHOOD else 0.0)
