"""Learns merges from weighted words of any alphabet.

This module allocates the arrays and drives the kernel. `loop.py` has the steps of a single merge.
"""

from dataclasses import dataclass
from math import inf

import numpy as np

from wholeword.errors import LimitError
from wholeword.native.arrays import mapped_zeros
from wholeword.native.kernels import I32, I64, U8, Records, kernel
from wholeword.progress import Progress, silent
from wholeword.spec import MergeRule
from wholeword.training.merges.barred import NOTHING_BARRED, Barred
from wholeword.training.merges.loop import run_merges
from wholeword.training.merges.pair_index import index_pairs
from wholeword.training.merges.scores import FREQUENCY, RULE_CODES, max_score_per_count
from wholeword.training.merges.state import (
    BLOCK_BITS,
    COUNTERS,
    DEPENDENT,
    FLOOR,
    HEAP_ENTRY,
    MERGE,
    NEIGHBOUR,
    PAIR,
    SYMBOL,
    TOP_LEVEL,
    UNTRACKED,
    WEIGHT_CLASS,
    MergeState,
)

MAX_CELLS = 700_000_000
"""Positions and pairs are numbered in 32 bits, and each cell can give rise to three of them."""
_MAX_BATCH = 500
_SLOTS_PER_PAIR = 4


@dataclass(frozen=True)
class Words:
    """Word `i` is `symbols[offsets[i]:offsets[i + 1]]`. Nothing merges with or across the symbol -1."""

    symbols: I32 | U8
    offsets: I64
    weights: I64
    """The merge rule counts these. Each is at least 1."""
    occurrences: I64
    """`min_frequency` and the record of merges count these."""
    expected_frequency: I64 | None = None
    """Each word's expected frequency in new text is summed for each merge. The default is the weights."""


def learn_merges(
    words: Words,
    lengths: I32,
    limit: int,
    rule: MergeRule = "frequency",
    *,
    min_frequency: int = 1,
    max_length: int = 512,
    barred: Barred = NOTHING_BARRED,
    progress: Progress = silent,
) -> Records:
    """Return up to `limit` merges, as records of the type `MERGE`.

    `lengths` has each starting symbol's length. Merge `i` makes the symbol `len(lengths) + i`.
    """
    # 1. Lay the words out in one array.
    limit = min(limit, len(words.symbols))
    state = _initial_state(words, lengths, limit, barred)
    counters = state.counters[0]
    counters["rule"] = RULE_CODES[rule]
    counters["min_frequency"], counters["max_length"] = min_frequency, max_length

    # 2. Count the pairs, list their positions, and put the best ones on the heap.
    state = _count_all_pairs(state)

    batch_size, may_prune = min(_MAX_BATCH, limit // 16 + 1), True
    while counters["merges"] < limit:
        # 3. Run a batch of merges. Between batches, the arrays can grow and the caller can cancel.
        state = _reserve_pairs(state)
        max_merges = min(limit, counters["merges"] + batch_size)
        has_more = run_merges(state, max_merges, len(state.pair_slots) // _SLOTS_PER_PAIR)
        if not has_more and counters["cutoff"] == -inf:
            break  # Every pair was tracked, and none is left.

        # 4. Stop tracking new pairs that look too rare ever to merge.
        if has_more and may_prune and counters["merges"]:
            _prune_rare_pairs(state)

        # 5. If that went too far, an untracked pair may now be the best. Count again, and prune no more.
        if not has_more:
            state, may_prune = _count_all_pairs(state), False
        progress("training", counters["merges"] / limit)
    return state.merges[: counters["merges"]].copy()


def _initial_state(words: Words, lengths: I32, limit: int, barred: Barred) -> MergeState:
    weight_classes, word_classes = _group_by_weight(words)
    # Each word is followed by a separator, and each weight class starts a new block.
    class_cells = np.bincount(word_classes, np.diff(words.offsets) + 1, len(weight_classes)).astype(np.int64)
    class_blocks = (class_cells >> BLOCK_BITS) + 1
    size = (int(class_blocks.sum()) + 1) << BLOCK_BITS
    if size > MAX_CELLS:
        raise LimitError(
            f"The distinct words hold {size:,} symbols, and training takes {MAX_CELLS:,} at most.",
            "Lower `max_distinct_words`, or raise `min_documents`.",
        )
    symbols = np.zeros(len(lengths) + limit + 1, SYMBOL)
    symbols["width"], symbols["length"][: len(lengths)] = 1, lengths
    # Most of these arrays are never touched in full, and what is not touched takes no memory.
    state = MergeState(
        counters=np.zeros(1, COUNTERS),
        cells=mapped_zeros(size, np.int32),
        block_classes=np.r_[0, np.repeat(np.arange(len(weight_classes)), class_blocks)].astype(np.int32),
        weight_classes=weight_classes,
        symbols=symbols,
        pairs=np.empty(0, PAIR),
        pair_slots=np.empty(0, np.int32),
        positions=mapped_zeros(3 * size + UNTRACKED + 1, np.int32),
        neighbours=mapped_zeros(2 * len(symbols), NEIGHBOUR),
        seen_neighbours=np.empty(2 * len(symbols) + 1, np.int32),
        scratch=mapped_zeros(2 * size + 256, np.int32),
        heap=np.empty(0, HEAP_ENTRY),
        floors=mapped_zeros(TOP_LEVEL * len(symbols), FLOOR),
        dependents=np.empty(0, DEPENDENT),
        merges=np.empty(limit, MERGE),
        barred=barred.hashes,
        spellings=np.concatenate([barred.spellings, np.zeros((limit, 2), np.uint64)]),
    )
    separator = len(symbols) - 1
    state.cells[:] = ~separator
    class_starts = (np.cumsum(class_blocks) - class_blocks + 1) << BLOCK_BITS
    total = _lay_out(state.cells, words.symbols, words.offsets, words.weights, word_classes, class_starts)
    state.counters["alphabet_size"], state.counters["total"] = len(lengths), total
    return state


def _group_by_weight(words: Words) -> tuple[Records, I64]:
    """Return the weight classes, and the index of each word's class."""
    columns = (
        words.weights,
        words.occurrences,
        words.weights if words.expected_frequency is None else words.expected_frequency,
    )
    # NumPy sorts 16 bits in linear time. If two classes share a hash, they are only listed more than once.
    hashes = ((columns[0] * 0x9E3779B1 + columns[1]) * 0x85EBCA77 + columns[2]) * 0x1E3779B97F4A7C15
    order = np.argsort((hashes >> 48).astype(np.uint16), kind="stable")
    ends_class = np.arange(len(order)) == len(order) - 1
    for column in columns:
        ends_class[:-1] |= np.diff(column[order]) != 0
    weight_classes = np.stack([column[order[ends_class]] for column in columns], axis=1).view(WEIGHT_CLASS)
    word_classes = np.empty(len(order), np.int64)
    word_classes[order] = np.cumsum(ends_class) - ends_class
    return weight_classes.reshape(-1), word_classes


@kernel
def _lay_out(cells: I32, symbols: I32 | U8, offsets: I64, weights: I64, classes: I64, starts: I64) -> int:
    """Copy each word to the next free cells of its class. Return the weighted count of all symbols."""
    total = 0
    for word in range(len(classes)):
        position, symbol_count = starts[classes[word]], 0
        for symbol in symbols[offsets[word] : offsets[word + 1]]:
            if symbol >= 0:
                cells[np.uint64(position)] = symbol
                symbol_count += 1
            position += 1
        starts[classes[word]] = position + 1
        total += symbol_count * weights[word]
    return total


def _count_all_pairs(state: MergeState) -> MergeState:
    """Forget the tracked pairs, and count every pair in the cells."""
    counters = state.counters[0]
    counters["min_tracked_count"], counters["cutoff"] = 0, -inf
    counters["pairs"] = counters["hashed_pairs"] = UNTRACKED + 1
    counters["heap"], counters["dependents"], counters["heap_threshold"] = 0, 0, counters["total"] + 1
    max_pairs = min(int(counters["alphabet_size"] + counters["merges"]) ** 2, len(state.cells)) + 1
    state = state._replace(
        pairs=mapped_zeros(max_pairs, PAIR),
        pair_slots=np.empty(0, np.int32),
        heap=mapped_zeros(max_pairs, HEAP_ENTRY),
    )
    index_pairs(state, np.zeros(len(state.symbols) + 2, np.int32))
    return state


def _reserve_pairs(state: MergeState) -> MergeState:
    """Grow the arrays that hold pairs, if the hash table of pairs is full."""
    counters = state.counters[0]
    if _SLOTS_PER_PAIR * counters["pairs"] < len(state.pair_slots):
        return state
    max_hashed = 1 << int(2 * counters["pairs"]).bit_length()
    counters["hashed_pairs"] = UNTRACKED + 1
    # One merge can pair its result with every symbol, on both sides.
    max_pairs = max_hashed + len(state.neighbours)
    max_dependents = 0 if counters["rule"] == FREQUENCY else 2 * TOP_LEVEL * max_pairs
    return state._replace(
        pairs=_grown(state.pairs[: counters["pairs"]], max_pairs),
        pair_slots=mapped_zeros(_SLOTS_PER_PAIR * max_hashed, np.int32),
        heap=_grown(state.heap[: counters["heap"]], max_pairs),
        dependents=_grown(state.dependents[: counters["dependents"]], max_dependents),
    )


def _grown(records: Records, size: int) -> Records:
    larger = mapped_zeros(size, records.dtype)
    # NumPy copies records field by field, so copying their bytes is faster.
    larger[: len(records)].view(np.uint8)[:] = records.view(np.uint8)
    return larger


def _prune_rare_pairs(state: MergeState) -> None:
    """Predict the last merge's score, and stop tracking new pairs that cannot reach it.

    By Zipf's law, scores fall about as 1 / rank. To be safe, the prediction takes half of 1 / rank squared.
    It affects only the speed, never the result.
    """
    counters, done = state.counters[0], state.counters[0]["merges"]
    last_score = state.merges["score"][done - 1] * (done / len(state.merges)) ** 2 / 2
    per_count = max_score_per_count(counters["rule"], counters["total"])
    if (min_count := int(last_score / per_count)) > max(counters["min_tracked_count"], 1):
        counters["min_tracked_count"] = min_count
        counters["cutoff"] = max(counters["cutoff"], min_count * per_count)
