"""The merge loop for every rule and alphabet. `reference.py` is its slow twin.

A pair's count is what merging it would replace, from the left and without overlap: two in `aaaaa`.
"""

import numpy as np

from wholeword.native.kernels import I32, kernel, prefetch, routine, step
from wholeword.training.merges.best_by_count import take_commonest
from wholeword.training.merges.best_by_score import raise_key, renew_floors, set_floors, take_best
from wholeword.training.merges.pair_index import (
    LOOKAHEAD,
    admit_pairs,
    file_place,
    find_pair,
    hash_new_pairs,
    home_slot,
    meet,
    prefetch_place,
)
from wholeword.training.merges.scores import FREQUENCY
from wholeword.training.merges.state import AFTER, BEFORE, UNTRACKED, MergeState, kind_at, symbol_at

_USUAL_CELLS = 4
"""Of a symbol."""


@kernel
def merge_some(state: MergeState, until_merges: int, until_pairs: int) -> bool:
    """Merge until there are so many merges, or so many pairs. False when no pair scores above the cutoff."""
    tally = state.tally[0]
    while tally.merges < until_merges and tally.pairs < until_pairs:
        hash_new_pairs(state)
        pair, score = take_commonest(state) if tally.rule == FREQUENCY else take_best(state)
        if score <= tally.cutoff:
            return False
        if tally.min_frequency <= 1 or _occurrences(state, pair) >= tally.min_frequency:
            _merge(state, pair, score)
    return True


@step
def _merge(state: MergeState, pair: int, score: float) -> None:
    tally, own, scratch = state.tally[0], state.pairs[pair], state.scratch
    left, right, count = state.symbols[own.left], state.symbols[own.right], own.count
    new = tally.alphabet + tally.merges
    result = state.symbols[new]
    result.cells, result.length = left.cells + right.cells, left.length + right.length
    result.count = count
    left.count -= count
    right.count -= count
    tally.total -= count
    record = state.merges[tally.merges]
    record.left, record.right, record.score = own.left, own.right, score
    tally.merges += 1

    # The top of the heap is likely to merge next, so what that will read is fetched during this merge.
    following = state.pairs[state.heap[0].pair]
    replaced, met, record.occurrences, record.worth = _replace(state, pair, new)
    prefetch(state.places, following.first_place)
    prefetch(state.symbols, following.left)
    prefetch(state.symbols, following.right)
    _lower_old_pairs(state, own.left, own.right, met)
    for index in range(following.first_place, following.first_place + min(following.places, LOOKAHEAD)):
        prefetch_place(state, index, _USUAL_CELLS, _USUAL_CELLS)
    own.count = 0
    if tally.rule != FREQUENCY:
        renew_floors(state, own.left)
        renew_floors(state, own.right)
        set_floors(state, new)
    admit_pairs(state, new, met, own.first_place, own.first_place + own.places)
    for index in range(replaced):
        file_place(state, scratch[3 * index + 1], scratch[3 * index])
        file_place(state, scratch[3 * index + 2], scratch[3 * index] + result.cells)


@routine
def _replace(state: MergeState, pair: int, new: int) -> tuple[int, int, int, int]:
    """Write the new symbol wherever the pair stands, and list its start and two neighbours in `scratch`.

    Returns the number of those places and of the neighbours met, and the places' occurrences and worth.
    """
    cells, scratch, own = state.cells, state.scratch, state.pairs[pair]
    left, right, first, last = own.left, own.right, own.first_place, own.first_place + own.places
    left_cells, right_cells = state.symbols[left].cells, state.symbols[right].cells
    replaced = met = occurrences = worth = counted_up_to = 0
    for index in range(first, min(first + LOOKAHEAD, last)):
        prefetch_place(state, index, left_cells + 1, right_cells)
    for index in range(first, last):
        prefetch_place(state, min(index + LOOKAHEAD, last - 1), left_cells + 1, right_cells)
        at = state.places[np.uint64(index)]
        if not _stands_at(cells, at, left, right):
            continue
        start, stop, kind = at - left_cells, at + right_cells, kind_at(state, at)
        before, after = symbol_at(cells, start - 1), symbol_at(cells, stop)
        if (before == left) | (after == right) | (after == left):
            after = _mind_repeats(state, at, left, right, kind.weight)
        overlaps = (before == new) & (start <= counted_up_to)
        if before == new and not overlaps:
            counted_up_to = stop
        met = meet(state, 2 * before + BEFORE, 0 if overlaps else kind.weight, met)
        met = meet(state, 2 * after + AFTER, kind.weight, met)
        cells[np.uint64(at)] = cells[np.uint64(stop - 1)] = ~new
        cells[np.uint64(start)] = new
        scratch[3 * replaced] = start
        scratch[3 * replaced + 1], scratch[3 * replaced + 2] = 2 * before + BEFORE, 2 * after + AFTER
        replaced += 1
        occurrences += kind.occurrences
        worth += kind.worth
    return replaced, met, occurrences, worth


@step
def _stands_at(cells: I32, at: int, left: int, right: int) -> bool:
    return bool((cells[np.uint64(at)] == right) & (symbol_at(cells, at - 1) == left))


@routine
def _mind_repeats(state: MergeState, at: int, left: int, right: int, weight: int) -> int:
    """The exceptions to `_lower_old_pairs`. Returns the symbol to count as following this place."""
    cells, left_cells, right_cells = state.cells, state.symbols[left].cells, state.symbols[right].cells
    after = symbol_at(cells, at + right_cells)
    # A run of equal symbols of odd length loses no pair when it loses one end.
    if symbol_at(cells, at - left_cells - 1) == left and _run_is_odd(cells, at - 1, -left_cells):
        state.pairs[find_pair(state, left, left)].count += weight
    if after == left and cells[at + right_cells + left_cells] == right:
        # The pair stands here twice in a row, and its second place will count the two new symbols.
        _lower(state, right, left, weight)
        return len(state.symbols) - 1
    if after == right and _run_is_odd(cells, at, right_cells):
        state.pairs[find_pair(state, right, right)].count += weight
    return after


@step
def _run_is_odd(cells: I32, at: int, stride: int) -> bool:
    symbol, is_odd = symbol_at(cells, at), False
    while symbol_at(cells, at) == symbol:
        at += stride
        is_odd = not is_odd
    return is_odd


@step
def _lower_old_pairs(state: MergeState, left: int, right: int, met: int) -> None:
    """Whatever stands before the new symbol stood before `left`, and what follows it followed `right`."""
    for index in range(met):
        prefetch(state.pair_slots, home_slot(state, *_old_pair(state.met[index], left, right)))
    for index in range(met):
        prefetch(state.pairs, state.pair_slots[home_slot(state, *_old_pair(state.met[index], left, right))])
    for index in range(met):
        first, second = _old_pair(state.met[index], left, right)
        _lower(state, first, second, state.neighbours[state.met[index]].count)


@step
def _old_pair(neighbour: int, left: int, right: int) -> tuple[int, int]:
    return (neighbour >> 1, left) if neighbour & 1 == BEFORE else (right, neighbour >> 1)


@step
def _lower(state: MergeState, left: int, right: int, by: int) -> None:
    pair = find_pair(state, left, right)
    state.pairs[pair].count -= by
    if state.tally[0].rule != FREQUENCY and pair != UNTRACKED:
        raise_key(state, pair)


@routine
def _occurrences(state: MergeState, pair: int) -> int:
    """The pair's count in the text itself, whatever the weights."""
    own = state.pairs[pair]
    occurrences, counted_up_to = 0, 0
    for index in range(own.first_place, own.first_place + own.places):
        at = state.places[index]
        if _stands_at(state.cells, at, own.left, own.right) and at > counted_up_to:
            occurrences += kind_at(state, at).occurrences
            counted_up_to = at + state.symbols[own.right].cells
    return occurrences
