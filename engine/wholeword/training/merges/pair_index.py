"""Which pairs are tracked, with their counts and places.

Pairs are made for one symbol at a time: `meet` adds up its neighbours, `admit_pairs` makes a pair of each
that is common enough, and `file_place` fills in the places. These are final, since no later merge can
make the same pair again.
"""

import numpy as np

from wholeword.native.kernels import I32, kernel, prefetch, routine, step
from wholeword.training.merges.best_by_count import offer_in_band
from wholeword.training.merges.best_by_score import offer_with_bound, set_floors
from wholeword.training.merges.scores import FREQUENCY
from wholeword.training.merges.state import (
    BEFORE,
    BLOCK_BITS,
    UNTRACKED,
    MergeState,
    kind_at,
    symbol_at,
)

LOOKAHEAD = 24


@kernel
def index_pairs(state: MergeState, bounds: I32) -> None:
    """Count all symbols and pairs afresh. `bounds` is zeros, two more than there are symbols."""
    tally, cells, places, scratch = state.tally[0], state.cells, state.places, state.scratch
    tally.places = _sort_cells_by_symbol(cells, places, bounds)
    for symbol in range(tally.alphabet + tally.merges):
        own, first, last = state.symbols[symbol], bounds[symbol], bounds[symbol + 1]
        count, met, counted_up_to = 0, 0, 0
        for index in range(first, last):
            prefetch_place(state, min(index + LOOKAHEAD, last - 1), 1, 1)
            at = places[index]
            before, weight = symbol_at(cells, at - 1), kind_at(state, at).weight
            count += weight
            if before == symbol and at <= counted_up_to:
                weight = 0
            elif before == symbol:
                counted_up_to = at + own.cells
            met = meet(state, 2 * before + BEFORE, weight, met)
            scratch[2 * (index - first)], scratch[2 * (index - first) + 1] = at, 2 * before + BEFORE
        own.count = count
        set_floors(state, symbol)
        admit_pairs(state, symbol, met, first, last)
        for index in range(last - first):
            file_place(state, scratch[2 * index + 1], scratch[2 * index])


@step
def _sort_cells_by_symbol(cells: I32, places: I32, bounds: I32) -> int:
    """Symbol `i` then starts at `places[bounds[i]:bounds[i + 1]]`. Returns the end of the last slice."""
    bounds[0] = UNTRACKED + 1
    for cell in cells:
        if cell >= 0:
            bounds[np.uint64(cell + 2)] += 1
    for symbol in range(1, len(bounds)):
        bounds[symbol] += bounds[symbol - 1]
    for at in range(len(cells)):
        if cells[at] >= 0:
            following = np.uint64(cells[at] + 1)
            places[np.uint64(bounds[following])] = at
            bounds[following] += 1
    return int(bounds[len(bounds) - 1])


@step
def prefetch_place(state: MergeState, index: int, cells_before: int, cells_after: int) -> None:
    at = state.places[np.uint64(index)]
    prefetch(state.cells, at - cells_before)
    prefetch(state.cells, at + cells_after)
    prefetch(state.blocks, at >> BLOCK_BITS)


@step
def meet(state: MergeState, neighbour: int, weight: int, met: int) -> int:
    """Count one place of a neighbour. Returns how many neighbours have been met."""
    own = state.neighbours[np.uint64(neighbour)]
    state.met[np.uint64(met)] = neighbour
    own.count += weight
    own.places += 1
    return met + int(own.places == 1)


@routine
def admit_pairs(state: MergeState, symbol: int, met: int, spare: int, spare_end: int) -> None:
    """Give the pairs of a symbol room for their places, between `spare` and `spare_end` while that lasts."""
    tally, edge = state.tally[0], len(state.symbols) - 1
    longest = tally.max_length - state.symbols[symbol].length
    for index in range(met):
        other, side = state.met[index] >> 1, state.met[index] & 1
        neighbour = state.neighbours[state.met[index]]
        count, places = neighbour.count, neighbour.places
        neighbour.count, neighbour.places, neighbour.next_place = 0, 0, UNTRACKED
        if count < tally.least_count or other == edge or state.symbols[other].length > longest:
            continue
        if spare + places <= spare_end:
            neighbour.next_place = spare
            spare += places
        else:
            neighbour.next_place = tally.places
            tally.places += places
        pair = state.pairs[tally.pairs]
        pair.left, pair.right = (other, symbol) if side == BEFORE else (symbol, other)
        pair.count, pair.first_place, pair.places = count, neighbour.next_place, places
        pair.level = 0
        if tally.rule == FREQUENCY:
            offer_in_band(state, tally.pairs)
        else:
            offer_with_bound(state, tally.pairs)
        tally.pairs += 1


@step
def file_place(state: MergeState, neighbour: int, at: int) -> None:
    own = state.neighbours[np.uint64(neighbour)]
    state.places[np.uint64(own.next_place)] = at
    own.next_place += own.next_place != UNTRACKED


@step
def hash_new_pairs(state: MergeState) -> None:
    tally = state.tally[0]
    for pair in range(tally.hashed_pairs, tally.pairs):
        state.pair_slots[_slot(state, state.pairs[pair].left, state.pairs[pair].right)] = pair
    tally.hashed_pairs = tally.pairs


@step
def find_pair(state: MergeState, left: int, right: int) -> int:
    return int(state.pair_slots[_slot(state, left, right)])


@step
def home_slot(state: MergeState, left: int, right: int) -> int:
    return (left * 0x1E3779B97F4A7C15 + right * 0x56E8FEB86659FD93) >> 30 & (len(state.pair_slots) - 1)


@step
def _slot(state: MergeState, left: int, right: int) -> int:
    slot = home_slot(state, left, right)
    while state.pair_slots[slot] != UNTRACKED:
        pair = state.pairs[state.pair_slots[slot]]
        if (pair.left == left) & (pair.right == right):
            break
        slot = (slot + 1) & (len(state.pair_slots) - 1)
    return slot
