"""Counts the pairs before the first merge. For a small alphabet, this is faster than `index_pairs`.

Each thread reads a chunk of the cells in order, and counts into a table of all possible pairs. The row is the
right symbol and the column is the left symbol. The separator has a row and a column too. The last column
takes the weight wherever a pair of equal symbols overlaps the one before it.
"""

from itertools import pairwise

import numpy as np

from wholeword.native.kernels import I32, Records, kernel, routine, step, usable_cores
from wholeword.native.threads import run_on_threads
from wholeword.training.merges.best_by_score import init_floors
from wholeword.training.merges.pair_index import add_pairs, count_neighbour
from wholeword.training.merges.state import BEFORE, NEIGHBOUR, UNTRACKED, MergeState, weight_class_at

LARGEST_ALPHABET = 512
"""The table for this alphabet takes 4 MB."""
_MAX_THREADS = 8
_SPARE_PER_THREAD = 32
SPARE_POSITIONS = _MAX_THREADS * _SPARE_PER_THREAD
"""`positions` starts with a spare cache line for each thread, which takes its writes for untracked pairs."""
_CELLS_PER_THREAD = 200_000


def index_first_pairs(state: MergeState) -> None:
    threads = min(usable_cores(), _MAX_THREADS, len(state.cells) // _CELLS_PER_THREAD + 1)
    alphabet_size = int(state.counters[0]["alphabet_size"])
    tables = np.zeros((threads, alphabet_size + 1, alphabet_size + 2), NEIGHBOUR)
    bounds = [len(state.cells) * part // threads for part in range(threads + 1)]
    chunks = [(state, table, *ends) for table, ends in zip(tables, pairwise(bounds), strict=True)]
    run_on_threads(_count_pairs, chunks)
    tables["next_position"] = _SPARE_PER_THREAD * np.arange(threads).reshape(-1, 1, 1)
    state.counters["positions"] = SPARE_POSITIONS
    _add_counted_pairs(state, tables)
    run_on_threads(_write_positions, chunks)


@kernel
def _count_pairs(state: MergeState, table: Records, start: int, stop: int) -> None:
    cells, separator = state.cells, state.counters[0].alphabet_size
    before, overlaps = separator, False
    for position in range(_next_separator(cells, start), _next_separator(cells, stop)):
        symbol = cells[np.uint64(position)] if cells[np.uint64(position)] >= 0 else separator
        is_equal = symbol == before
        row, column = table[np.uint64(symbol)], separator + 1 if overlaps & is_equal else before
        row[np.uint64(column)].count += weight_class_at(state, position).weight
        row[np.uint64(before)].position_count += 1
        before, overlaps = symbol, is_equal & (not overlaps)


@kernel
def _add_counted_pairs(state: MergeState, tables: Records) -> None:
    alphabet_size = state.counters[0].alphabet_size
    for symbol in range(alphabet_size):
        for thread in range(len(tables)):
            for column in range(alphabet_size + 2):
                state.symbols[symbol].count += tables[thread, symbol, column].count
        init_floors(state, symbol)
    for symbol in range(alphabet_size):
        _add_row(state, tables, symbol)


@routine
def _add_row(state: MergeState, tables: Records, symbol: int) -> None:
    """Add the pairs that end in a symbol, and tell each thread where to write their positions."""
    seen = 0
    for before in range(state.counters[0].alphabet_size):
        for thread in range(len(tables)):
            entry = tables[thread, symbol, before]
            if entry.position_count:
                seen = count_neighbour(state, 2 * before + BEFORE, entry.count, seen)
                state.neighbours[2 * before + BEFORE].position_count += entry.position_count - 1
    add_pairs(state, symbol, seen, 0, 0)
    for neighbour_id in state.seen_neighbours[:seen]:
        index = state.neighbours[neighbour_id].next_position
        for thread in range(len(tables) if index != UNTRACKED else 0):
            entry = tables[thread, symbol, neighbour_id >> 1]
            entry.next_position = index
            index += entry.position_count


@kernel
def _write_positions(state: MergeState, table: Records, start: int, stop: int) -> None:
    cells, separator = state.cells, state.counters[0].alphabet_size
    before = separator
    for position in range(_next_separator(cells, start), _next_separator(cells, stop)):
        symbol = cells[np.uint64(position)] if cells[np.uint64(position)] >= 0 else separator
        entry = table[np.uint64(symbol), np.uint64(before)]
        index = entry.next_position
        state.positions[np.uint64(index)] = position
        entry.next_position, before = index + (index >= SPARE_POSITIONS), symbol


@step
def _next_separator(cells: I32, position: int) -> int:
    """Skip to the next separator, so that chunks meet between words."""
    while position < len(cells) and cells[position] >= 0:
        position += 1
    return position
