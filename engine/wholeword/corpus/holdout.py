"""Holds out documents from training, for the report. Those with the lowest hashes are chosen.

The hash is that of the content or, with `group_field`, that of the group.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document, Shard

HOLDOUT_BYTES = 8 << 20
"""More held-out text than this would slow the report without making it more precise."""


def holdout_threshold(corpus: Corpus, share: float) -> int:
    """Return the hash below which documents are held out. It is 0 for a corpus that is too small to split."""
    summary = corpus.summary
    units = summary.groups or summary.documents
    if units * share < 1:
        return 0
    # If the documents are very large, about five are still held out, whatever the cap.
    capped = max(HOLDOUT_BYTES / max(summary.bytes, 1), 5 / units)
    threshold = threshold_for(min(share, capped))
    lowest, highest = 2**64 - 1, 0
    for shard in corpus.shards():
        keys = shard.holdout_keys
        lowest, highest = int(keys.min(initial=lowest)), int(keys.max(initial=highest))
        if lowest < threshold <= highest:
            return threshold
    # By chance, all hashes are on one side. One document is still a fairer test than the training text.
    return lowest + 1 if lowest < highest else 0


def threshold_for(share: float) -> int:
    return int(share * 2**64)


def is_held_out(shard: Shard, threshold: int) -> NDArray[np.bool_]:
    return shard.holdout_keys < np.uint64(threshold)


def held_out_documents(corpus: Corpus, threshold: int) -> Iterator[Document]:
    for shard in corpus.shards():
        yield from map(shard.document, np.flatnonzero(is_held_out(shard, threshold)).tolist())
