"""Counts a corpus while it is being read, which saves a pass over its text."""

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import (
    CountPlan,
    CountTotal,
    Tables,
    count_corpus,
    count_shard,
    shards_in_a_group,
)
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.shards import Shard
from wholeword.native.threads import ThreadedFold
from wholeword.progress import Progress


class EarlyCount:
    """What is held out depends on the whole corpus, so `plan` is a forecast. It decides only the time."""

    def __init__(self, plan: CountPlan, most_bytes: float) -> None:
        """Past `most_bytes` of text the forecast is nearly always wrong, and counting stops."""
        self._plan, self._bytes_left = plan, most_bytes
        self._fold = ThreadedFold[Shard, Tables](dict, lambda tables, shard: count_shard(shard, plan, tables))
        self._total = CountTotal(plan)
        self._corpus: Corpus | None = None

    def add(self, index: int, shard: Shard) -> None:
        """Takes the shards in order."""
        self._bytes_left -= len(shard.text)
        if self._bytes_left < 0:
            return
        if index and index % shards_in_a_group(self._plan) == 0:
            self._total.add_tables(self._fold.take_totals())
        self._fold.put(shard)

    def end(self, corpus: Corpus) -> None:
        """Call when all the shards of this corpus have been added."""
        self._corpus = corpus

    def count(self, corpus: Corpus, plan: CountPlan, progress: Progress) -> WordCounts:
        """Gives what `count_corpus` gives, for any corpus."""
        if corpus is self._corpus:
            self._corpus = None
            if plan == self._plan and self._bytes_left >= 0:
                self._total.add_tables(self._fold.take_totals())
                progress("counting", 1.0)
                return self._total.take()
            self.close()
        return count_corpus(corpus, plan, progress)

    def close(self) -> None:
        self._fold.close()
        self._total = CountTotal(self._plan)
