"""Keeps the tracked pairs, with their counts and positions.

Pairs are added for one symbol at a time. `count_neighbour` adds up the symbol's neighbours, `add_pairs` makes
a pair with each neighbour that is frequent enough, and `add_position` fills in the positions. A pair never
gains positions afterwards, since no later merge can make the same pair again.
"""

import numpy as np

from wholeword.native.kernels import I32, kernel, prefetch, routine, step
from wholeword.training.merges.best_by_count import push_if_frequent
from wholeword.training.merges.best_by_score import init_floors, push_with_bound
from wholeword.training.merges.scores import FREQUENCY
from wholeword.training.merges.state import (
    BEFORE,
    BLOCK_BITS,
    UNTRACKED,
    MergeState,
    symbol_at,
    weight_class_at,
)

LOOKAHEAD = 24


@kernel
def index_pairs(state: MergeState, bounds: I32) -> None:
    """Count all symbols and pairs in the cells. `bounds` holds zeros, two more than there are symbols."""
    counters, cells, positions, scratch = state.counters[0], state.cells, state.positions, state.scratch
    counters.positions = _sort_positions_by_symbol(cells, positions, bounds)
    for symbol in range(counters.alphabet_size + counters.merges):
        first, last, width = bounds[symbol], bounds[symbol + 1], state.symbols[symbol].width
        count, seen, counted_up_to = 0, 0, 0
        for index in range(first, last):
            prefetch_position(state, min(index + LOOKAHEAD, last - 1), 1, 1)
            position = positions[index]
            before, weight = symbol_at(cells, position - 1), weight_class_at(state, position).weight
            count += weight
            if before == symbol and position <= counted_up_to:
                weight = 0  # This pair overlaps the one before it.
            elif before == symbol:
                counted_up_to = position + width
            seen = count_neighbour(state, 2 * before + BEFORE, weight, seen)
            scratch[2 * (index - first)], scratch[2 * (index - first) + 1] = position, 2 * before + BEFORE
        state.symbols[symbol].count = count
        init_floors(state, symbol)
        add_pairs(state, symbol, seen, first, last)
        for index in range(last - first):
            add_position(state, scratch[2 * index + 1], scratch[2 * index])


@step
def _sort_positions_by_symbol(cells: I32, positions: I32, bounds: I32) -> int:
    """List where symbol `i` starts in `positions[bounds[i]:bounds[i + 1]]`. Return the last slice's end."""
    bounds[0] = UNTRACKED + 1
    for cell in cells:
        if cell >= 0:
            bounds[np.uint64(cell + 2)] += 1
    for symbol in range(1, len(bounds)):
        bounds[symbol] += bounds[symbol - 1]
    for position in range(len(cells)):
        if cells[position] >= 0:
            next_symbol = np.uint64(cells[position] + 1)
            positions[np.uint64(bounds[next_symbol])] = position
            bounds[next_symbol] += 1
    return int(bounds[len(bounds) - 1])


@step
def prefetch_position(state: MergeState, index: int, cells_before: int, cells_after: int) -> None:
    position = state.positions[np.uint64(index)]
    prefetch(state.cells, position - cells_before)
    prefetch(state.cells, position + cells_after)
    prefetch(state.block_classes, position >> BLOCK_BITS)


@step
def count_neighbour(state: MergeState, neighbour_id: int, weight: int, seen: int) -> int:
    """Count a neighbour at one position. Return the number of distinct neighbours seen so far."""
    neighbour = state.neighbours[np.uint64(neighbour_id)]
    state.seen_neighbours[np.uint64(seen)] = neighbour_id
    neighbour.count += weight
    neighbour.position_count += 1
    return seen + int(neighbour.position_count == 1)


@routine
def add_pairs(state: MergeState, symbol: int, seen: int, free: int, free_end: int) -> None:
    """Make a pair of the symbol and each counted neighbour, and reset the neighbours' counts.

    A pair's slice of `positions` comes from between `free` and `free_end` if it fits, or else from the end.
    """
    counters, separator = state.counters[0], len(state.symbols) - 1
    max_length = counters.max_length - state.symbols[symbol].length
    for index in range(seen):
        neighbour_id = state.seen_neighbours[index]
        other, side, neighbour = neighbour_id >> 1, neighbour_id & 1, state.neighbours[neighbour_id]
        count, position_count = neighbour.count, neighbour.position_count
        neighbour.count, neighbour.position_count, neighbour.next_position = 0, 0, UNTRACKED
        if (
            count < counters.min_tracked_count
            or other == separator
            or state.symbols[other].length > max_length
        ):
            continue
        if free + position_count <= free_end:
            neighbour.next_position = free
            free += position_count
        else:
            neighbour.next_position = counters.positions
            counters.positions += position_count
        pair = state.pairs[counters.pairs]
        pair.left, pair.right = (other, symbol) if side == BEFORE else (symbol, other)
        pair.first_position, pair.position_count = neighbour.next_position, position_count
        pair.count, pair.level = count, 0
        if counters.rule == FREQUENCY:
            push_if_frequent(state, counters.pairs)
        else:
            push_with_bound(state, counters.pairs)
        counters.pairs += 1


@step
def add_position(state: MergeState, neighbour_id: int, position: int) -> None:
    """Append a position to the pair that `add_pairs` made with this neighbour."""
    neighbour = state.neighbours[np.uint64(neighbour_id)]
    state.positions[np.uint64(neighbour.next_position)] = position
    neighbour.next_position += neighbour.next_position != UNTRACKED


@step
def hash_new_pairs(state: MergeState) -> None:
    """Put the pairs that were added since the last call into the hash table, for `find_pair`."""
    counters = state.counters[0]
    for pair_id in range(counters.hashed_pairs, counters.pairs):
        state.pair_slots[_find_slot(state, state.pairs[pair_id].left, state.pairs[pair_id].right)] = pair_id
    counters.hashed_pairs = counters.pairs


@step
def find_pair(state: MergeState, left: int, right: int) -> int:
    """Return the pair's id, or `UNTRACKED`."""
    return int(state.pair_slots[_find_slot(state, left, right)])


@step
def home_slot(state: MergeState, left: int, right: int) -> int:
    return (left * 0x1E3779B97F4A7C15 + right * 0x56E8FEB86659FD93) >> 30 & (len(state.pair_slots) - 1)


@step
def _find_slot(state: MergeState, left: int, right: int) -> int:
    slot = home_slot(state, left, right)
    while state.pair_slots[slot] != UNTRACKED:
        pair = state.pairs[state.pair_slots[slot]]
        if (pair.left == left) & (pair.right == right):
            break
        slot = (slot + 1) & (len(state.pair_slots) - 1)
    return slot
