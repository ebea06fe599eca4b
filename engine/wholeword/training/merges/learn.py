"""Learns merges from weighted words of any alphabet: checks, allocates and drives the merge kernel."""

from dataclasses import dataclass
from math import inf

import numpy as np

from wholeword.errors import LimitError
from wholeword.native.arrays import mapped_zeros
from wholeword.native.kernels import I32, I64, U8, Records, kernel
from wholeword.progress import Progress, silent
from wholeword.spec import MergeRule
from wholeword.training.merges import first_pairs
from wholeword.training.merges.loop import merge_some
from wholeword.training.merges.pair_index import index_pairs
from wholeword.training.merges.scores import FREQUENCY, RULE_CODES, most_per_count
from wholeword.training.merges.state import (
    BLOCK_BITS,
    FLOOR,
    HEAP_ENTRY,
    KIND,
    MERGE,
    NEIGHBOUR,
    PAIR,
    SYMBOL,
    TALLY,
    TOP_LEVEL,
    UNTRACKED,
    WATCHER,
    MergeState,
)

MAX_CELLS = 700_000_000
"""Places and pairs are numbered in 32 bits, and each cell can give rise to three."""
_MERGES_BETWEEN_REPORTS = 500
_SLOTS_PER_PAIR = 4


@dataclass(frozen=True)
class Words:
    """Word `i` is `symbols[offsets[i]:offsets[i + 1]]`. Nothing merges with or across the symbol -1."""

    symbols: I32 | U8
    offsets: I64
    weights: I64
    """What the merge rule counts; at least 1."""
    occurrences: I64
    """What `min_frequency` and the record of merges count."""
    worth: I64 | None = None
    """What a token saved in the word is worth, summed for each merge. Default: the weights."""


def learn_merges(
    words: Words,
    lengths: I32,
    limit: int,
    rule: MergeRule = "frequency",
    *,
    min_frequency: int = 1,
    max_length: int = 512,
    progress: Progress = silent,
) -> Records:
    """Up to `limit` merges, as records of `left`, `right`, `occurrences`, `score` and `worth`.

    `lengths` has each starting symbol's length; merge `i` makes the symbol `len(lengths) + i`.
    """
    limit = min(limit, len(words.symbols))
    state = _starting_state(words, lengths, limit)
    tally = state.tally[0]
    tally["rule"], tally["min_frequency"], tally["max_length"] = RULE_CODES[rule], min_frequency, max_length
    state, may_forecast = _with_all_pairs(state), True
    while tally["merges"] < limit:
        state = _with_room_to_merge(state)
        until = min(limit, tally["merges"] + min(_MERGES_BETWEEN_REPORTS, limit // 16 + 1))
        if not merge_some(state, until, len(state.pair_slots) // _SLOTS_PER_PAIR):
            if tally["cutoff"] == -inf:
                break
            # The forecast was too high, and an untracked pair may be the best by now.
            state, may_forecast = _with_all_pairs(state), False
        elif may_forecast and tally["merges"]:
            _stop_tracking_rare_pairs(state)
        progress("training", tally["merges"] / limit)
    return state.merges[: tally["merges"]].copy()


def _stop_tracking_rare_pairs(state: MergeState) -> None:
    """Most new pairs are too rare ever to merge. The forecast of which decides the speed, never the result.

    By Zipf's law scores fall about as 1 / rank. The last one is taken to lie above a fall twice as steep.
    """
    tally = state.tally[0]
    last_score = state.merges["score"][tally["merges"] - 1] * (tally["merges"] / len(state.merges)) ** 2 / 2
    per_count = most_per_count(tally["rule"], tally["total"])
    if (least_count := int(last_score / per_count)) > max(tally["least_count"], 1):
        tally["least_count"], tally["cutoff"] = least_count, max(tally["cutoff"], least_count * per_count)


def _starting_state(words: Words, lengths: I32, limit: int) -> MergeState:
    kinds, kind_of_word = _kinds(words)
    # Each word is followed by an edge, and each kind starts a new block.
    kind_cells = np.bincount(kind_of_word, np.diff(words.offsets) + 1, len(kinds)).astype(np.int64)
    kind_blocks = (kind_cells >> BLOCK_BITS) + 1
    size = int(kind_blocks.sum()) + 1 << BLOCK_BITS
    if size > MAX_CELLS:
        raise LimitError(
            f"The distinct words hold {size:,} symbols, and training takes {MAX_CELLS:,} at most.",
            "Lower `max_distinct_words`, or raise `min_documents`.",
        )
    symbols = np.zeros(len(lengths) + limit + 1, SYMBOL)
    symbols["cells"], symbols["length"][: len(lengths)] = 1, lengths
    # Most of these arrays are never touched in full, and what is not touched takes no memory.
    state = MergeState(
        tally=np.zeros(1, TALLY),
        cells=mapped_zeros(size, np.int32),
        blocks=np.r_[0, np.repeat(np.arange(len(kinds)), kind_blocks)].astype(np.int32),
        kinds=kinds,
        symbols=symbols,
        pairs=np.empty(0, PAIR),
        pair_slots=np.empty(0, np.int32),
        places=mapped_zeros(3 * size + first_pairs.SPARE_PLACES, np.int32),
        neighbours=mapped_zeros(2 * len(symbols), NEIGHBOUR),
        met=np.empty(2 * len(symbols) + 1, np.int32),
        scratch=mapped_zeros(2 * size + 256, np.int32),
        heap=np.empty(0, HEAP_ENTRY),
        floors=mapped_zeros(TOP_LEVEL * len(symbols), FLOOR),
        watchers=np.empty(0, WATCHER),
        merges=np.empty(limit, MERGE),
    )
    state.cells[:] = ~(len(symbols) - 1)
    starts = np.cumsum(kind_blocks) - kind_blocks + 1 << BLOCK_BITS
    total = _lay_out(state.cells, words.symbols, words.offsets, words.weights, kind_of_word, starts)
    state.tally["alphabet"], state.tally["total"] = len(lengths), total
    return state


def _kinds(words: Words) -> tuple[Records, I64]:
    """The figures that words share, and each word's index among them."""
    columns = (words.weights, words.occurrences, words.weights if words.worth is None else words.worth)
    # NumPy sorts 16 bits in linear time. Two kinds with one hash are merely listed more than once.
    mixed = ((columns[0] * 0x9E3779B1 + columns[1]) * 0x85EBCA77 + columns[2]) * 0x1E3779B97F4A7C15
    order = np.argsort((mixed >> 48).astype(np.uint16), kind="stable")
    is_last = np.arange(len(order)) == len(order) - 1
    for column in columns:
        is_last[:-1] |= np.diff(column[order]) != 0
    lasts = np.flatnonzero(is_last)
    kinds = np.stack([column[order[lasts]] for column in columns], axis=1).view(KIND)
    kind_of_word = np.empty(len(order), np.int64)
    kind_of_word[order] = np.cumsum(is_last) - is_last
    return kinds.reshape(-1), kind_of_word


@kernel
def _lay_out(cells: I32, symbols: I32 | U8, offsets: I64, weights: I64, kinds: I64, starts: I64) -> int:
    """Copy each word to its kind's start, and move that on. Returns the count of all symbols."""
    total = 0
    for word in range(len(kinds)):
        at, covered = starts[kinds[word]], 0
        for symbol in symbols[offsets[word] : offsets[word + 1]]:
            if symbol >= 0:
                cells[np.uint64(at)] = symbol
                covered += 1
            at += 1
        starts[kinds[word]] = at + 1
        total += covered * weights[word]
    return total


def _with_all_pairs(state: MergeState) -> MergeState:
    tally = state.tally[0]
    tally["least_count"], tally["cutoff"] = 0, -inf
    tally["pairs"] = tally["hashed_pairs"] = UNTRACKED + 1
    tally["heap"], tally["watchers"], tally["band"] = 0, 0, tally["total"] + 1
    most = min(int(tally["alphabet"] + tally["merges"]) ** 2, len(state.cells)) + 1
    state = state._replace(
        pairs=mapped_zeros(most, PAIR),
        pair_slots=np.empty(0, np.int32),
        heap=mapped_zeros(most, HEAP_ENTRY),
    )
    if tally["total"] and not tally["merges"] and tally["alphabet"] <= first_pairs.LARGEST_ALPHABET:
        first_pairs.index_first_pairs(state)
    else:
        index_pairs(state, np.zeros(len(state.symbols) + 2, np.int32))
    return state


def _with_room_to_merge(state: MergeState) -> MergeState:
    tally = state.tally[0]
    if _SLOTS_PER_PAIR * tally["pairs"] < len(state.pair_slots):
        return state
    hashed = 1 << int(2 * tally["pairs"]).bit_length()
    tally["hashed_pairs"] = UNTRACKED + 1
    # One merge can pair its result with every symbol, on both sides.
    pairs = hashed + len(state.neighbours)
    watchers = 0 if tally["rule"] == FREQUENCY else 2 * TOP_LEVEL * pairs
    return state._replace(
        pairs=_grown(state.pairs[: tally["pairs"]], pairs),
        pair_slots=mapped_zeros(_SLOTS_PER_PAIR * hashed, np.int32),
        heap=_grown(state.heap[: tally["heap"]], pairs),
        watchers=_grown(state.watchers[: tally["watchers"]], watchers),
    )


def _grown(records: Records, size: int) -> Records:
    larger = mapped_zeros(size, records.dtype)
    # As bytes, since NumPy copies records field by field.
    larger[: len(records)].view(np.uint8)[:] = records.view(np.uint8)
    return larger
