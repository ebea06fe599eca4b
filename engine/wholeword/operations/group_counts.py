"""This module counts in how many groups each word occurs, for corpora that were read with `group_field`.

A group's documents lie in any shard, language and corpus, so these counts cannot be added up part by part as
those of documents can. They take a pass of their own, and are never stored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wholeword.corpus.counting.count import CountPlan, training_segments
from wholeword.corpus.counting.pre_tokenizer import padded, split_segments
from wholeword.corpus.counting.word_counts import add_counts
from wholeword.corpus.shards import Shard
from wholeword.native.kernels import HASH_FACTOR, I64
from wholeword.progress import Progress
from wholeword.reading.duplicates import KeySet
from wholeword.training.text import TrainingText

EXACT_GROUPS = 100
"""Groups are counted up to this number, or up to `min_documents`. That bounds the memory for common words."""


def count_groups(
    texts: Sequence[TrainingText], plan: CountPlan, min_documents: int, progress: Progress
) -> list[TrainingText]:
    """Return the texts with counts of groups in place of counts of documents."""
    total = add_counts([text.counts for text in texts]).in_one_language()
    find_rows, limit = total.row_finder(), max(EXACT_GROUPS, min_documents)
    groups, seen = np.zeros(len(total), np.int64), KeySet()
    for shard, threshold in _shards(texts, progress):
        prepared, segments = training_segments(shard, replace(plan, holdout_threshold=threshold))
        raw = padded(prepared)
        spans = split_segments(raw, segments, plan.split_pattern)
        rows = find_rows(raw, np.ascontiguousarray(spans[:, :2]))
        is_open = np.append(groups < limit, False)[rows]
        rows, owners = rows[is_open], shard.holdout_keys[segments[spans[is_open, 2], 2]]
        np.add.at(groups, rows[seen.add(rows.astype(np.uint64) * HASH_FACTOR + owners)], 1)

    # Past the limit, a word is in no more groups than it has documents, or than there are.
    most = sum(text.corpus.summary.groups or text.corpus.summary.documents for text in texts)
    groups = np.where(groups < limit, groups, np.minimum(total.documents, most))
    regrouped = []
    for text in texts:
        documents = _take(groups, find_rows(text.counts.text, text.counts.spans()))
        regrouped.append(replace(text, counts=replace(text.counts, documents=documents)))
    return regrouped


def _shards(texts: Sequence[TrainingText], progress: Progress) -> Iterator[tuple[Shard, int]]:
    for text in texts:
        for shard in text.corpus.shards():
            progress("counting", 1.0)
            yield shard, text.threshold


def _take(groups: I64, rows: I64) -> I64:
    """Move each word's count to its first row, so that its rows in all languages and corpora add up to it."""
    taken, (words, first) = np.zeros(len(rows), np.int64), np.unique(rows, return_index=True)
    taken[first], groups[words] = groups[words], 0
    return taken
