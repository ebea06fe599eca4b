"""Cuts text out of shards, so that nothing is learned from it or across the gap."""

from dataclasses import replace

import numpy as np

from wholeword.corpus.shards import Shard
from wholeword.native.kernels import I64

BARRIER = "\uffff"
"""This stands where text was cut out. Unicode keeps the code point for a program's own use."""


def cut_out(shard: Shard, spans: I64) -> Shard:
    """Replace each row of start and end, in bytes, by `BARRIER`. An empty span only separates its sides.

    Spans may overlap, but each must start and end in one document. The documents keep their hashes.
    """
    if not len(spans):
        return shard
    starts, ends = spans[np.argsort(spans[:, 0])].T
    ends = np.maximum.accumulate(ends)
    documents = np.searchsorted(shard.offsets, starts, "right")
    is_first = np.r_[True, (starts[1:] > ends[:-1]) | (documents[1:] > documents[:-1])]
    starts, ends = starts[is_first], ends[np.r_[is_first[1:], True]]
    barrier = BARRIER.encode()
    kept = zip([0, *ends.tolist()], [*starts.tolist(), len(shard.text)], strict=True)
    growth = np.r_[0, np.cumsum(len(barrier) - (ends - starts))]
    offsets = shard.offsets + growth[np.searchsorted(starts, shard.offsets)]
    text = barrier.join([shard.text[start:end] for start, end in kept])
    return replace(shard, text=text, offsets=offsets, has_barriers=True)
