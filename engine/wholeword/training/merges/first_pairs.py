"""What `index_pairs` does, but sooner: for a small alphabet, before the first merge.

A table has an entry for every pair of symbols, so the cells can be read in order, a stretch on each thread.
Its row is the right symbol and its column the left. The edge has one of each, and the last column collects
the places at which a pair of equal symbols overlaps itself.
"""

from itertools import pairwise

import numpy as np

from wholeword.native.kernels import I32, Records, kernel, routine, step, usable_cores
from wholeword.native.threads import run_on_threads
from wholeword.training.merges.best_by_score import set_floors
from wholeword.training.merges.pair_index import admit_pairs, meet
from wholeword.training.merges.state import BEFORE, NEIGHBOUR, UNTRACKED, MergeState, kind_at

LARGEST_ALPHABET = 512
"""Its table takes 4 MB."""
_MOST_THREADS = 8
_SPARE_A_THREAD = 32
SPARE_PLACES = _MOST_THREADS * _SPARE_A_THREAD
"""The first places take those of untracked pairs, which each thread writes to a cache line of its own."""
_CELLS_WORTH_A_THREAD = 200_000


def index_first_pairs(state: MergeState) -> None:
    threads = min(usable_cores(), _MOST_THREADS, len(state.cells) // _CELLS_WORTH_A_THREAD + 1)
    alphabet = int(state.tally[0]["alphabet"])
    tables = np.zeros((threads, alphabet + 1, alphabet + 2), NEIGHBOUR)
    cuts = [len(state.cells) * part // threads for part in range(threads + 1)]
    stretches = [(state, table, *cut) for table, cut in zip(tables, pairwise(cuts), strict=True)]
    run_on_threads(_count_pairs, stretches)
    tables["next_place"] = _SPARE_A_THREAD * np.arange(threads).reshape(-1, 1, 1)
    state.tally["places"] = SPARE_PLACES
    _admit_all(state, tables)
    run_on_threads(_file_places, stretches)


@kernel
def _count_pairs(state: MergeState, table: Records, start: int, stop: int) -> None:
    cells, edge = state.cells, state.tally[0].alphabet
    before, overlaps = edge, False
    for at in range(_next_edge(cells, start), _next_edge(cells, stop)):
        symbol = cells[np.uint64(at)] if cells[np.uint64(at)] >= 0 else edge
        is_equal = symbol == before
        row = table[np.uint64(symbol)]
        row[np.uint64(edge + 1 if overlaps & is_equal else before)].count += kind_at(state, at).weight
        row[np.uint64(before)].places += 1
        before, overlaps = symbol, is_equal & (not overlaps)


@kernel
def _admit_all(state: MergeState, tables: Records) -> None:
    alphabet = state.tally[0].alphabet
    for symbol in range(alphabet):
        for thread in range(len(tables)):
            for column in range(alphabet + 2):
                state.symbols[symbol].count += tables[thread, symbol, column].count
        set_floors(state, symbol)
    for symbol in range(alphabet):
        _admit_row(state, tables, symbol)


@routine
def _admit_row(state: MergeState, tables: Records, symbol: int) -> None:
    met = 0
    for before in range(state.tally[0].alphabet):
        for thread in range(len(tables)):
            entry = tables[thread, symbol, before]
            if entry.places:
                met = meet(state, 2 * before + BEFORE, entry.count, met)
                state.neighbours[2 * before + BEFORE].places += entry.places - 1
    admit_pairs(state, symbol, met, 0, 0)
    for neighbour in state.met[:met]:
        place = state.neighbours[neighbour].next_place
        for thread in range(len(tables) if place != UNTRACKED else 0):
            entry = tables[thread, symbol, neighbour >> 1]
            entry.next_place = place
            place += entry.places


@kernel
def _file_places(state: MergeState, table: Records, start: int, stop: int) -> None:
    cells, edge = state.cells, state.tally[0].alphabet
    before = edge
    for at in range(_next_edge(cells, start), _next_edge(cells, stop)):
        symbol = cells[np.uint64(at)] if cells[np.uint64(at)] >= 0 else edge
        entry = table[np.uint64(symbol), np.uint64(before)]
        place = entry.next_place
        state.places[np.uint64(place)] = at
        entry.next_place, before = place + (place >= SPARE_PLACES), symbol


@step
def _next_edge(cells: I32, at: int) -> int:
    """Stretches meet between words."""
    while at < len(cells) and cells[at] >= 0:
        at += 1
    return at
