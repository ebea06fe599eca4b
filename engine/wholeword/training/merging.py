"""Learns merges from weighted words of any alphabet: checks, allocates and drives the merge kernel."""

from dataclasses import dataclass

import numpy as np

from wholeword.errors import LimitError
from wholeword.kernels import I32, I64
from wholeword.progress import Progress, silent
from wholeword.spec import MergeRule
from wholeword.training import merge_state
from wholeword.training.merge_kernel import lay_out, merge_some
from wholeword.training.merge_state import NONE, MergeState, Records
from wholeword.training.scores import RULE_CODES

MAX_CELLS = 700_000_000
"""Cells and pairs are numbered in 32 bits, and each cell can give rise to three pairs."""
_MERGES_BETWEEN_REPORTS = 500


@dataclass(frozen=True)
class Words:
    """Word `i` is `symbols[offsets[i]:offsets[i + 1]]`. Nothing merges with or across the symbol -1."""

    symbols: I32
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
    state = _starting_state(words, lengths, limit, (RULE_CODES[rule], min_frequency, max_length))
    tally, limit = state.tally[0], len(state.merges)
    # One merge can pair its result with every symbol, on both sides.
    headroom = 2 * len(state.symbols)
    while tally["merges"] < limit:
        if tally["pairs"] + headroom >= len(state.pairs):
            state = _with_room_for(state, 2 * len(state.pairs) + headroom)
        until = min(limit, tally["merges"] + _MERGES_BETWEEN_REPORTS)
        if not merge_some(state, until, len(state.pairs) - headroom):
            break
        progress("training", tally["merges"] / limit)
    return state.merges[: tally["merges"]]


def _starting_state(words: Words, lengths: I32, limit: int, settings: tuple[int, int, int]) -> MergeState:
    cells = len(words.symbols) + len(words.offsets)
    if cells > MAX_CELLS:
        raise LimitError(
            f"The distinct words hold {cells:,} symbols, and training takes {MAX_CELLS:,} at most.",
            "Lower `max_distinct_words`, or raise `min_documents`.",
        )
    limit = min(limit, cells)
    symbols = np.zeros(len(lengths) + limit, merge_state.SYMBOL)
    symbols["floor"], symbols["cells"] = np.iinfo(np.int64).max, 1
    symbols["before_new"] = symbols["after_new"] = symbols["first_watcher"] = NONE
    symbols["length"][: len(lengths)] = lengths
    kinds, kind_of_word = _kinds_of_word(words)
    starting_pairs = min(len(lengths) ** 2, cells)
    # Most of these arrays are never touched in full, and what is not touched takes no memory.
    room = starting_pairs + min(cells, 1 << 24)
    state = MergeState(
        tally=np.array([(*settings, len(lengths), 0, 0, 0, 0, 0, 0)], merge_state.TALLY),
        cells=np.empty(cells, merge_state.CELL),
        words=kinds,
        symbols=symbols,
        pairs=np.empty(room, merge_state.PAIR),
        places=np.empty(3 * cells, np.int32),
        scratch=np.empty(2 * cells + 256, np.int32),
        heap=np.empty(room, merge_state.HEAP_ENTRY),
        watchers=np.empty(2 * room, merge_state.WATCHER),
        merges=np.empty(limit, merge_state.MERGE),
    )
    known_pairs = np.zeros(2 << starting_pairs.bit_length(), np.int32)
    lay_out(state, words.symbols, words.offsets, kind_of_word, known_pairs)
    return state


def _kinds_of_word(words: Words) -> tuple[Records, I32]:
    """The distinct rows of weight, occurrences and worth, which are few enough to stay in the cache."""
    worth = words.weights if words.worth is None else words.worth
    columns = {"weight": words.weights, "occurrences": words.occurrences, "worth": worth}
    _, kind = np.unique(words.weights, return_inverse=True)
    for column in (words.occurrences, worth):
        if not np.array_equal(column, words.weights):
            values, value = np.unique(column, return_inverse=True)
            _, kind = np.unique(kind * len(values) + value, return_inverse=True)
    kinds = np.empty(kind.max(initial=0) + 1, merge_state.WORD)
    for name, column in columns.items():
        kinds[name][kind] = column
    return kinds, kind.astype(np.int32)


def _with_room_for(state: MergeState, pairs: int) -> MergeState:
    def grown(records: Records, used: int, size: int) -> Records:
        larger = np.empty(size, records.dtype)
        larger[:used] = records[:used]
        return larger

    tally = state.tally[0]
    return state._replace(
        pairs=grown(state.pairs, tally["pairs"], pairs),
        heap=grown(state.heap, tally["heap"], pairs),
        watchers=grown(state.watchers, tally["watchers"], 2 * pairs),
    )
