"""The merge loop for every rule and alphabet. `reference.py` is its slow twin.

A pair's count is what merging it would replace, from the left and without overlap: two in `aaaaa`.
"""

import numpy as np

from wholeword.kernels import I32, I64, kernel, prefetch, routine, step
from wholeword.training.merge_state import NONE, MergeState
from wholeword.training.pair_heap import push, raise_key, renew_floor, take_best
from wholeword.training.scores import FREQUENCY

_LOOKAHEAD = 12


@kernel
def lay_out(state: MergeState, symbols: I32, offsets: I64, words: I32, known_pairs: I32) -> None:
    """Fill a new state. `known_pairs` is an empty hash table, with a power of two slots."""
    cells, tally = state.cells, state.tally[0]
    cells[0].symbol, cells[0].pair = NONE, NONE
    at, first_pair = 1, tally.pairs
    for row in range(len(words)):
        weight, overlaps = state.words[words[row]].weight, False
        for index in range(offsets[row], offsets[row + 1]):
            left = symbols[index]
            right = symbols[index + 1] if index + 1 < offsets[row + 1] else NONE
            pair = NONE
            if left != NONE:
                state.symbols[left].count += weight
                tally.total += weight
                if right != NONE:
                    pair = _starting_pair(state, known_pairs, left, right)
                    state.pairs[pair].places += 1
                    state.pairs[pair].count += 0 if overlaps and left == right else weight
            overlaps = left == right and not overlaps
            cells[at].symbol, cells[at].pair, cells[at].word = left, pair, words[row]
            at += 1
        cells[at].symbol, cells[at].pair = NONE, NONE
        at += 1
    for symbol in range(tally.alphabet):
        renew_floor(state, symbol)
    _admit_pairs(state, first_pair)
    for at in range(len(cells)):
        if cells[at].pair != NONE:
            _note_place(state, cells[at].pair, at)


@kernel
def merge_some(state: MergeState, until_merges: int, until_pairs: int) -> bool:
    """Merge until there are so many merges, or so many pairs. False when no pair is left."""
    tally = state.tally[0]
    while tally.merges < until_merges and tally.pairs < until_pairs:
        pair, score = take_best(state)
        if pair == NONE:
            return False
        if tally.min_frequency <= 1 or _occurrences(state, pair) >= tally.min_frequency:
            _merge(state, pair, score)
    return True


@routine
def _merge(state: MergeState, pair: int, score: float) -> None:
    tally, own = state.tally[0], state.pairs[pair]
    left, right, count = state.symbols[own.left], state.symbols[own.right], own.count
    new = tally.alphabet + tally.merges
    result = state.symbols[new]
    result.count, result.cells, result.length = count, left.cells + right.cells, left.length + right.length
    left.count -= count
    right.count -= count
    tally.total -= count
    record = state.merges[tally.merges]
    record.left, record.right, record.score = own.left, own.right, score
    tally.merges += 1

    record.occurrences, record.worth = _replace(state, pair, new)
    if tally.rule != FREQUENCY:
        for symbol in (np.int64(own.left), np.int64(own.right), new):
            renew_floor(state, symbol)
    first_new_pair = tally.pairs
    noted = _pair_with_neighbours(state, pair, new)
    _admit_pairs(state, first_new_pair)
    for index in range(0, noted, 2):
        _note_place(state, state.scratch[index], state.scratch[index + 1])


@step
def _replace(state: MergeState, pair: int, new: int) -> tuple[int, int]:
    """Write the new symbol wherever the pair stands, and keep only those places.

    Returns their occurrences and their worth.
    """
    cells, places, own = state.cells, state.places, state.pairs[pair]
    left, right, first, last = own.left, own.right, own.first_place, own.first_place + own.places
    left_cells, new_cells = state.symbols[left].cells, state.symbols[new].cells
    kept, occurrences, worth = first, 0, 0
    for index in range(first, min(first + _LOOKAHEAD, last)):
        prefetch(cells, places[index])
    for index in range(first, last):
        prefetch(cells, places[min(index + _LOOKAHEAD, last - 1)])
        at = places[index]
        if cells[at].pair != pair:
            continue
        word, second = state.words[cells[at].word], at + left_cells
        before = cells[at - 1].symbol
        if before != NONE and before != new:
            lost = before != left or _run_is_even(state, at, -left_cells)
            _leave(state, at - state.symbols[before].cells, word.weight if lost else 0)
        after = cells[at + new_cells].symbol
        if after != NONE:
            lost = after != right or (left != right and _run_is_even(state, second, new_cells - left_cells))
            _leave(state, second, word.weight if lost else 0)
        cells[at].pair = NONE
        cells[at].symbol = cells[at + new_cells - 1].symbol = new
        places[kept] = at
        kept += 1
        occurrences += word.occurrences
        worth += word.worth
    own.count, own.places = 0, kept - first
    return occurrences, worth


@step
def _leave(state: MergeState, at: int, weight: int) -> None:
    """The pair that starts in a cell no longer stands there."""
    pair = state.cells[at].pair
    state.cells[at].pair = NONE
    state.pairs[pair].count -= weight
    # A smaller count can mean a higher score: a lesser loss of likelihood, or rarer parts under a loose key.
    if state.tally[0].rule != FREQUENCY:
        raise_key(state, pair)


@step
def _run_is_even(state: MergeState, at: int, stride: int) -> bool:
    """Only a run of equal symbols of even length loses a pair when it loses one end."""
    symbol, is_even = state.cells[at].symbol, False
    while state.cells[at + stride if stride > 0 else at - 1].symbol == symbol:
        at += stride
        is_even = not is_even
    return is_even


@step
def _pair_with_neighbours(state: MergeState, merged: int, new: int) -> int:
    """Count the pairs that hold the new symbol. Lists pair and place in `scratch`, and returns how far."""
    cells, own, first_new = state.cells, state.pairs[merged], state.tally[0].pairs
    new_cells, noted, counted_up_to = state.symbols[new].cells, 0, 0
    for index in range(own.first_place, own.first_place + own.places):
        prefetch(cells, state.places[min(index + _LOOKAHEAD, own.first_place + own.places - 1)])
        at = state.places[index]
        weight = state.words[cells[at].word].weight
        before, after = cells[at - 1].symbol, cells[at + new_cells].symbol
        if before != NONE and before != new:
            neighbour = state.symbols[before]
            if neighbour.before_new < first_new:
                neighbour.before_new = _new_pair(state, before, new)
            noted = _enter(state, neighbour.before_new, at - neighbour.cells, weight, noted)
        if after != NONE:
            neighbour = state.symbols[after]
            if neighbour.after_new < first_new:
                neighbour.after_new = _new_pair(state, new, after)
            if after == new and at < counted_up_to:
                weight = 0
            elif after == new:
                counted_up_to = at + 2 * new_cells
            noted = _enter(state, neighbour.after_new, at, weight, noted)
    return noted


@step
def _enter(state: MergeState, pair: int, at: int, weight: int, noted: int) -> int:
    state.cells[at].pair = pair
    state.pairs[pair].count += weight
    state.pairs[pair].places += 1
    state.scratch[noted], state.scratch[noted + 1] = pair, at
    return noted + 2


@step
def _new_pair(state: MergeState, left: int, right: int) -> int:
    pair: int = state.tally[0].pairs
    state.tally[0].pairs += 1
    own = state.pairs[pair]
    own.left, own.right, own.count, own.places, own.heap_index = left, right, 0, 0, NONE
    return pair


@step
def _starting_pair(state: MergeState, known_pairs: I32, left: int, right: int) -> int:
    slot = (left * 0x9E3779B1 + right * 0x85EBCA77) >> 13 & (len(known_pairs) - 1)
    while known_pairs[slot]:
        pair: int = known_pairs[slot] - 1
        if state.pairs[pair].left == left and state.pairs[pair].right == right:
            return pair
        slot = (slot + 1) & (len(known_pairs) - 1)
    pair = _new_pair(state, left, right)
    known_pairs[slot] = pair + 1
    return pair


@routine
def _admit_pairs(state: MergeState, first: int) -> None:
    """Give new pairs room for their places, which is final: a pair arises in one merge only."""
    tally = state.tally[0]
    for pair in range(first, tally.pairs):
        own = state.pairs[pair]
        own.first_place = tally.places
        tally.places += own.places
        own.places = 0
        if state.symbols[own.left].length + state.symbols[own.right].length <= tally.max_length:
            push(state, pair)


@step
def _note_place(state: MergeState, pair: int, at: int) -> None:
    own = state.pairs[pair]
    state.places[own.first_place + own.places] = at
    own.places += 1


@routine
def _occurrences(state: MergeState, pair: int) -> int:
    """The pair's count in the text itself, whatever the weights."""
    own = state.pairs[pair]
    both_cells = state.symbols[own.left].cells + state.symbols[own.right].cells
    occurrences, counted_up_to = 0, 0
    for index in range(own.first_place, own.first_place + own.places):
        at = state.places[index]
        if state.cells[at].pair == pair and at >= counted_up_to:
            occurrences += state.words[state.cells[at].word].occurrences
            counted_up_to = at + both_cells
    return occurrences
