"""Keeps the words of a run within `max_memory_bytes`.

Memory is predicted from the words and never measured, so every machine keeps the same ones. The prices are
those of training, which needs more than counting does. `benchmarks/service/memory.py` checks them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.counting.word_table import WordTable, arena_bytes
from wholeword.limits import MIB, describe_size
from wholeword.native.kernels import I64, Mask
from wholeword.spec import Spec

_PROGRAM_BYTES = 384 * MIB
"""Python, the libraries, a focus reference and the reading of files take this much in any run."""
_PER_WORD, _PER_BYTE_OF_A_LONG_WORD, _PER_PAIR, _PER_SHARD = 320, 16, 120, 224 * MIB
_WORD_SHARE = 32
"""No word may take more than one part in so many, since `tokenizers` needs far more to split it."""
_HIGHEST_COUNT = 1 << 16
_PAIR_BITS = 26


def word_budget(max_memory_bytes: int) -> int:
    return max_memory_bytes - _PROGRAM_BYTES


def shards_at_once(budget: int) -> int:
    """Return how many shards can be counted together, even if all their words differ."""
    return max(budget // _PER_SHARD, 1)


def table_cost(table: WordTable) -> int:
    """Return what the `costs` of its words add up to."""
    return _PER_WORD * len(table) + _PER_BYTE_OF_A_LONG_WORD * table.arena_bytes


def costs(counts: WordCounts) -> I64:
    return _PER_WORD + _PER_BYTE_OF_A_LONG_WORD * arena_bytes(np.diff(counts.offsets))


def within(counts: WordCounts, budget: int) -> WordCounts:
    """Return the most frequent words that the budget pays for."""
    prices = costs(counts)
    if prices.sum() <= budget:
        return counts
    # A word that is too long ranks below all others, and is never kept.
    levels = np.minimum(counts.occurrences, _HIGHEST_COUNT) * (prices <= budget // _WORD_SHARE)
    from_level_up = np.cumsum(np.bincount(levels, prices)[::-1])[::-1]
    tie = int(np.flatnonzero(from_level_up > budget)[-1])
    is_kept, tied = levels > tie, np.flatnonzero(levels == tie)
    if tie:
        # As in `most_frequent`, the words of a tie are picked at even intervals.
        left = budget - int(prices[is_kept].sum())
        picks = len(tied) * left // int(prices[tied].sum())
        picked = tied[np.arange(picks) * len(tied) // max(picks, 1)]
        is_kept[picked[np.cumsum(prices[picked]) <= left]] = True
    return _only(counts, is_kept)


def fit_for_training(parts: Sequence[WordCounts], budget: int, by_character: bool) -> list[WordCounts]:
    """Fit the counts of all corpora into one budget. Training `by_character` also pays for their pairs."""
    parts = [_only(part, costs(part) <= budget // _WORD_SHARE) for part in parts]
    for_words = budget
    while True:
        totals = [int(costs(part).sum()) for part in parts]
        share = _largest_share(totals, for_words)
        fitted, spent = [within(part, share) for part in parts], sum(min(it, share) for it in totals)
        if not by_character or spent + _PER_PAIR * sum(len(part.text) for part in fitted) <= budget:
            return fitted
        if (needed := spent + _PER_PAIR * _distinct_pairs(fitted)) <= budget:
            return fitted
        for_words = spent * budget // needed * 19 // 20


def describe_dropped(parts: Sequence[WordCounts], spec: Spec) -> list[str]:
    if not (dropped := sum(part.dropped_words for part in parts)):
        return []
    return [
        f"The distinct words do not fit within `max_memory_bytes` ({describe_size(spec.max_memory_bytes)}) "
        f"and `max_distinct_words` ({spec.max_distinct_words:,}): rare or very long words were dropped "
        f"{dropped:,} times, and training did not see them. Raise those limits to keep them."
    ]


def _largest_share(totals: Sequence[int], budget: int) -> int:
    """Return the most that one corpus may spend. Small ones leave the rest of their share to the others."""
    for paid, total in enumerate(sorted(totals)):
        if total > (share := budget // (len(totals) - paid)):
            return share
        budget -= total
    return max(totals)


def _distinct_pairs(parts: Sequence[WordCounts]) -> int:
    """Estimate how many different pairs of characters there are. A large alphabet can have millions."""
    is_seen = np.zeros(1 << _PAIR_BITS, np.bool_)
    for part in parts:
        points = part.characters()[0].view(np.uint32)
        hashes = (points[:-1] * np.uint32(0x85EBCA77) + points[1:]) * np.uint32(0x9E3779B1)
        is_seen[hashes >> 32 - _PAIR_BITS] = True
    return int(np.count_nonzero(is_seen))


def _only(counts: WordCounts, is_kept: Mask) -> WordCounts:
    if is_kept.all():
        return counts
    kept = counts.take(np.flatnonzero(is_kept))
    return replace(kept, dropped_words=counts.dropped_words + len(counts) - len(kept))
