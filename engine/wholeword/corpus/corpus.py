"""A corpus that has been read: its summary, and shards that can be loaded again and again."""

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
    """Takes 0 to `summary.shards - 1`, and may be called from several threads."""
    domain: Preset | None = None

    def shards(self) -> Iterator[Shard]:
        return map(self.load_shard, range(self.summary.shards))
