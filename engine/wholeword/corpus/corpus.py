"""A corpus that has been read has a summary, and shards that can be loaded any number of times."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from wholeword.corpus.shards import Shard
from wholeword.corpus.summary import CorpusSummary
from wholeword.spec import Preset


@dataclass(frozen=True)
class Corpus:
    name: str
    summary: CorpusSummary
    load_shard: Callable[[int], Shard]
    """This takes an index below `summary.shards`, and may be called from several threads."""
    domain: Preset | None = None

    def shards(self) -> Iterator[Shard]:
        return map(self.load_shard, range(self.summary.shards))
