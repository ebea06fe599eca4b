"""Counts the words of documents on all cores, with the same result however the work is divided."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.budget import shards_at_once, table_cost, within, word_budget
from wholeword.corpus.counting.normalizing import prepare_text
from wholeword.corpus.counting.pre_tokenizer import pattern_code
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.counting.word_table import WordTable
from wholeword.corpus.holdout import is_held_out
from wholeword.corpus.shards import Shard
from wholeword.limits import GIB
from wholeword.native.kernels import I64
from wholeword.native.threads import reduce_on_threads
from wholeword.progress import Progress, part_of, silent
from wholeword.spec import CaseRule, Normalization, SplitPattern

Tables = dict[str, WordTable]
"""Each language has its own table."""

_COUNTS_VERSION = 2
"""This is part of the cache key. Raise it when the same plan would give other counts or stored bytes."""
_MAX_WORDS_PER_SHARD = 500_000
_MAX_GROUP_SHARDS = 32


@dataclass(frozen=True)
class CountPlan:
    """A plan holds every setting that affects the counts of a corpus."""

    split_pattern: SplitPattern | Literal["spaces"]
    """`spaces` gives the chunks between spaces, for a base's own pre-tokenizer to split further."""
    normalization: Normalization = "none"
    lowercase: bool = False
    special_tokens: tuple[str, ...] = ()
    holdout_threshold: int = 0
    max_distinct_words: int = 20_000_000
    leading_space: bool = False
    """If this is set, the tokenizer puts a space before each text, and after each special token."""
    case_rules: tuple[CaseRule, ...] = ()
    max_memory_bytes: int = 4 * GIB

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{_COUNTS_VERSION}{self.to_json()}".encode()).hexdigest()

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    @classmethod
    def from_json(cls, stored: str) -> "CountPlan":
        fields = json.loads(stored)
        return cls(
            **fields | {name: tuple(fields.get(name, ())) for name in ("special_tokens", "case_rules")}
        )


Count = Callable[[Corpus, CountPlan, Progress], WordCounts]
"""This is the type of `count_corpus`, and of other functions that give the same counts."""


class CountTotal:
    """Adds up the counts of `shard_groups`. They come in order, which fixes the words that are dropped.

    The rarest words are dropped from each group, and from the total after each group. While it is within the
    limit, the total stays in its hash tables, so that adding a group takes no longer when the total is large.
    """

    def __init__(self, plan: CountPlan) -> None:
        self._limit, self._budget = plan.max_distinct_words, word_budget(plan.max_memory_bytes)
        self._total: Tables | WordCounts = {}
        self._dropped = 0

    def add_counts(self, group: WordCounts) -> None:
        self._dropped += group.dropped_words
        group = self._capped(group)
        if not self._total:
            self._total = group
        else:
            group.add_to(self._tables())
            self._cap_total()

    def add_tables(self, threads: list[Tables]) -> None:
        """Add the tables in which the threads counted one group. They cannot be used afterwards."""
        # The list alone holds the group, so that its tables are freed before the total is capped.
        threads.append(_add_up(threads))
        if self._is_too_large(threads[0]):
            self.add_counts(WordCounts.from_tables(threads.pop()))
        else:
            self._total = _add_up([self._tables(), threads.pop()])
            self._cap_total()

    def take(self) -> WordCounts:
        total, self._total = self._total, {}
        counts = WordCounts.from_tables(total) if isinstance(total, dict) else total
        return replace(counts, dropped_words=self._dropped)

    def _tables(self) -> Tables:
        if isinstance(self._total, WordCounts):
            counts, self._total = self._total, {}
            counts.add_to(self._total)
        return self._total

    def _cap_total(self) -> None:
        if self._is_too_large(self._tables()):
            self._total = WordCounts.from_tables(self._tables())
            self._total = self._capped(self._total)

    def _is_too_large(self, tables: Tables) -> bool:
        return _distinct_words(tables) > self._limit or sum(map(table_cost, tables.values())) > self._budget

    def _capped(self, counts: WordCounts) -> WordCounts:
        kept = within(counts.most_frequent(self._limit), self._budget)
        self._dropped += len(counts) - len(kept)
        return kept


def count_corpus(corpus: Corpus, plan: CountPlan, progress: Progress = silent) -> WordCounts:
    groups, total = shard_groups(corpus.summary.shards, plan), CountTotal(plan)
    for index, group in enumerate(groups):
        total.add_tables(_count_on_threads(corpus, group, plan, part_of(progress, index, len(groups))))
    return total.take()


def shard_groups(shards: int, plan: CountPlan) -> list[range]:
    """Divide the shards into groups that are small enough to count exactly within the plan's limits."""
    size = shards_per_group(plan)
    return [range(first, min(first + size, shards)) for first in range(0, shards, size)]


def shards_per_group(plan: CountPlan) -> int:
    by_words = max(plan.max_distinct_words // _MAX_WORDS_PER_SHARD, 1)
    return min(by_words, shards_at_once(word_budget(plan.max_memory_bytes)), _MAX_GROUP_SHARDS)


def count_shards(
    corpus: Corpus, indexes: Sequence[int], plan: CountPlan, progress: Progress = silent
) -> WordCounts:
    return WordCounts.from_tables(_add_up(_count_on_threads(corpus, indexes, plan, progress)))


def combine_counts(groups: Iterable[WordCounts], plan: CountPlan) -> WordCounts:
    total = CountTotal(plan)
    for group in groups:
        total.add_counts(group)
    return total.take()


def _count_on_threads(
    corpus: Corpus, indexes: Sequence[int], plan: CountPlan, progress: Progress
) -> list[Tables]:
    return reduce_on_threads(
        indexes,
        start=dict,
        add=lambda own, index: count_shard(corpus.load_shard(index), plan, own),
        on_progress=lambda done: progress("counting", done),
    )


def _add_up(parts: list[Tables]) -> Tables:
    """Add up the tables. The list is emptied, so that each table is freed when it has been added."""
    parts.sort(key=_distinct_words)
    total = parts.pop()
    while parts:
        for language, table in parts.pop().items():
            if total.setdefault(language, table) is not table:
                total[language].absorb(table)
    return total


def _distinct_words(tables: Tables) -> int:
    return sum(map(len, tables.values()))


def training_segments(shard: Shard, plan: CountPlan) -> tuple[bytes, I64]:
    """Return what `prepare_text` does, without the segments of held-out documents."""
    text, segments = prepare_text(
        shard, plan.special_tokens, plan.normalization, plan.lowercase, plan.leading_space, plan.case_rules
    )
    return text, segments[~is_held_out(shard, plan.holdout_threshold)[segments[:, 2]]]


def count_shard(shard: Shard, plan: CountPlan, tables: Tables) -> None:
    text, segments = training_segments(shard, plan)
    codes = {language: code for code, language in enumerate(dict.fromkeys(shard.languages))}
    segment_codes = np.array([codes[language] for language in shard.languages], np.int64)[segments[:, 2]]
    for language, code in codes.items():
        if len(own := segments[segment_codes == code]):
            if language not in tables:
                tables[language] = WordTable()
            tables[language].count(text, own, pattern_code(plan.split_pattern))
