"""Finds the best pair exactly, from a heap of upper bounds on the scores.

Under `frequency` a score only falls, so an old key is still a bound. Under the other rules a merge makes its
parts rarer, which raises the scores of their other pairs. Keys therefore assume that a part is as rare as its
floor, a little below its count, and are renewed when the count sinks through. A pair far from the top assumes
the worst instead, that its parts occur nowhere else, and needs no renewing at all.
"""

from math import inf

from wholeword.kernels import routine, step
from wholeword.training.merge_state import NONE, MergeState
from wholeword.training.scores import FREQUENCY, LIKELIHOOD, merge_score

_BRANCHES = 4
_SLACK = 128
"""A floor is this fraction below its count. More slack means fewer renewals, and more scores to check."""
_ROUNDING = 1e-11
"""Per occurrence, far more than rounding can move a likelihood."""


@routine
def take_best(state: MergeState) -> tuple[int, float]:
    """Remove the pair with the highest score, and return both. NONE when no pair is left."""
    _refresh_top(state)
    heap, waiting, size = state.heap, state.scratch, state.tally[0].heap
    if size == 0:
        return NONE, 0.0
    best, best_score = 0, -inf
    waiting[0], depth = 0, 1
    while depth:
        depth -= 1
        index = waiting[depth]
        entry = heap[index]
        if _precedes(best_score, heap[best].parts, entry.key, entry.parts):
            continue
        if state.pairs[entry.pair].count:
            score = _score(state, entry.pair)
            if _precedes(score, entry.parts, best_score, heap[best].parts):
                best, best_score = index, score
        for child in range(_BRANCHES * index + 1, min(_BRANCHES * (index + 1) + 1, size)):
            waiting[depth] = child
            depth += 1
    pair = heap[best].pair
    _remove(state, best)
    return pair, best_score


@routine
def push(state: MergeState, pair: int) -> None:
    tally, parts = state.tally[0], state.pairs[pair]
    tally.heap += 1
    key = _bound(state, pair, False)
    _sift_up(state, tally.heap - 1, key, parts.left << 32 | parts.right, pair, False)


@routine
def raise_key(state: MergeState, pair: int) -> None:
    """Call when a pair's score may have risen."""
    index = state.pairs[pair].heap_index
    if index != NONE and state.pairs[pair].count:
        entry = state.heap[index]
        key = _bound(state, pair, entry.is_tight)
        if key > entry.key:
            _sift_up(state, index, key, entry.parts, pair, entry.is_tight)


@routine
def renew_floor(state: MergeState, symbol: int) -> None:
    """Call when a symbol's count has changed."""
    own = state.symbols[symbol]
    if own.floor <= own.count:
        return
    own.floor = own.count - own.count // _SLACK
    previous, watcher = NONE, own.first_watcher
    while watcher != NONE:
        pair, following = state.watchers[watcher].pair, state.watchers[watcher].next
        if state.pairs[pair].count and state.pairs[pair].heap_index != NONE:
            raise_key(state, pair)
            previous = watcher
        elif previous == NONE:
            own.first_watcher = following
        else:
            state.watchers[previous].next = following
        watcher = following


@step
def _refresh_top(state: MergeState) -> None:
    """Go on until the top key is as low as it may be."""
    tally = state.tally[0]
    while tally.heap:
        top = state.heap[0]
        if state.pairs[top.pair].count == 0:
            _remove(state, 0)
            continue
        if not top.is_tight and tally.rule != FREQUENCY:
            top.is_tight = True
            _watch(state, state.pairs[top.pair].left, top.pair)
            _watch(state, state.pairs[top.pair].right, top.pair)
        key = _bound(state, top.pair, top.is_tight)
        if key >= top.key:
            top.key = key
            return
        _sift_down(state, 0, key, top.parts, top.pair, top.is_tight)


@step
def _watch(state: MergeState, symbol: int, pair: int) -> None:
    tally = state.tally[0]
    watcher = state.watchers[tally.watchers]
    watcher.pair, watcher.next = pair, state.symbols[symbol].first_watcher
    state.symbols[symbol].first_watcher = tally.watchers
    tally.watchers += 1


@step
def _score(state: MergeState, pair: int) -> float:
    own, tally = state.pairs[pair], state.tally[0]
    left, right = state.symbols[own.left].count, state.symbols[own.right].count
    return merge_score(tally.rule, own.count, left, right, tally.total, own.left == own.right)


@step
def _bound(state: MergeState, pair: int, is_tight: bool) -> float:
    own, tally = state.pairs[pair], state.tally[0]
    if tally.rule == FREQUENCY:
        return float(own.count)
    left = right = own.count * (2 if own.left == own.right else 1)
    if is_tight:
        left, right = max(left, state.symbols[own.left].floor), max(right, state.symbols[own.right].floor)
    score = merge_score(tally.rule, own.count, left, right, tally.total, own.left == own.right)
    return score + (_ROUNDING * own.count if tally.rule == LIKELIHOOD else 0.0)


@step
def _precedes(key: float, parts: int, other_key: float, other_parts: int) -> bool:
    return (key > other_key) | ((key == other_key) & (parts < other_parts))


@routine
def _remove(state: MergeState, index: int) -> None:
    tally, heap = state.tally[0], state.heap
    state.pairs[heap[index].pair].heap_index = NONE
    tally.heap -= 1
    if index < tally.heap:
        last = heap[tally.heap]
        if _precedes(last.key, last.parts, heap[index].key, heap[index].parts):
            _sift_up(state, index, last.key, last.parts, last.pair, last.is_tight)
        else:
            _sift_down(state, index, last.key, last.parts, last.pair, last.is_tight)


@routine
def _sift_up(state: MergeState, index: int, key: float, parts: int, pair: int, is_tight: bool) -> None:
    while index:
        above = (index - 1) // _BRANCHES
        parent = state.heap[above]
        if not _precedes(key, parts, parent.key, parent.parts):
            break
        _put(state, index, parent.key, parent.parts, parent.pair, parent.is_tight)
        index = above
    _put(state, index, key, parts, pair, is_tight)


@routine
def _sift_down(state: MergeState, index: int, key: float, parts: int, pair: int, is_tight: bool) -> None:
    heap, size = state.heap, state.tally[0].heap
    while _BRANCHES * index + 1 < size:
        below = _BRANCHES * index + 1
        for other in range(below + 1, min(below + _BRANCHES, size)):
            if _precedes(heap[other].key, heap[other].parts, heap[below].key, heap[below].parts):
                below = other
        child = heap[below]
        if _precedes(key, parts, child.key, child.parts):
            break
        _put(state, index, child.key, child.parts, child.pair, child.is_tight)
        index = below
    _put(state, index, key, parts, pair, is_tight)


@step
def _put(state: MergeState, index: int, key: float, parts: int, pair: int, is_tight: bool) -> None:
    entry = state.heap[index]
    entry.key, entry.parts, entry.pair, entry.is_tight = key, parts, pair, is_tight
    state.pairs[pair].heap_index = index
