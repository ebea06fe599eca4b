"""Counts a corpus while it is being read, which saves a pass over its text."""

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import (
    CountPlan,
    CountTotal,
    Tables,
    count_corpus,
    count_shard,
    shards_per_group,
)
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.shards import Shard
from wholeword.native.threads import ThreadedReduce
from wholeword.progress import Progress


class EarlyCount:
    """Counts by a predicted plan, since the holdout depends on the whole corpus.

    If the prediction is wrong, the corpus is counted again, so it affects only the speed.
    """

    def __init__(self, plan: CountPlan, max_bytes: float) -> None:
        """Counting stops after `max_bytes` of text, where the prediction is nearly always wrong."""
        self._plan, self._bytes_left = plan, max_bytes
        self._reducer = ThreadedReduce[Shard, Tables](
            dict, lambda tables, shard: count_shard(shard, plan, tables)
        )
        self._total = CountTotal(plan)
        self._corpus: Corpus | None = None

    def add(self, index: int, shard: Shard) -> None:
        """Count a shard. The shards must come in order."""
        self._bytes_left -= len(shard.text)
        if self._bytes_left < 0:
            return
        if index and index % shards_per_group(self._plan) == 0:
            self._total.add_tables(self._reducer.take_totals())
        self._reducer.put(shard)

    def end(self, corpus: Corpus) -> None:
        """Record that all the shards of this corpus have been added."""
        self._corpus = corpus

    def count(self, corpus: Corpus, plan: CountPlan, progress: Progress) -> WordCounts:
        """Return what `count_corpus` would, for any corpus."""
        if corpus is self._corpus:
            self._corpus = None
            if plan == self._plan and self._bytes_left >= 0:
                self._total.add_tables(self._reducer.take_totals())
                progress("counting", 1.0)
                return self._total.take()
            self.close()
        return count_corpus(corpus, plan, progress)

    def close(self) -> None:
        self._reducer.close()
        self._total = CountTotal(self._plan)
