"""This module ranks a base's entries by the tokens that they save on the corpora."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from wholeword.native.kernels import F64, I32
from wholeword.operations.bases.segments import BARRIER, segment
from wholeword.operations.trimming.entries import BaseEntries
from wholeword.progress import Progress, part_of

_PRUNING_ROUNDS = 4


def rank_entries(
    entries: BaseEntries,
    words: Sequence[str],
    frequencies: F64,
    fixed: Collection[int],
    size: int | None,
    progress: Progress,
) -> list[int]:
    """Return the ids that the words use, the most valuable first. `fixed` ones are kept in any case."""
    segments = segment(entries.base, words, part_of(progress, 0, 2))
    uses = _count_uses(segments.ids, frequencies[segments.rows()])
    if entries.base.layout.kind == "BPE":
        return _by_merges(entries, uses)
    ranked = [index for index in _most_used(uses) if index not in fixed]
    if size is None or not 0 < size - len(fixed) < len(ranked):
        return ranked

    # The words that lose an entry turn to others, so the entries are pruned in rounds and counted again.
    for step, count in enumerate(np.geomspace(len(ranked), size - len(fixed), _PRUNING_ROUNDS + 1)[1:-1]):
        progress("training", 0.5 + 0.5 * step / _PRUNING_ROUNDS)
        kept = sorted([*fixed, *ranked[: round(count)]])
        found = segments.keeping(kept, entries.keeping(kept), words)
        uses = _count_uses(np.array([*kept, BARRIER], np.int32)[found.ids], frequencies[found.rows()])
        ranked = [index for index in _most_used(uses) if index not in fixed]
    return ranked


def _count_uses(ids: I32, weights: F64) -> dict[int, float]:
    uses = np.bincount(ids[ids != BARRIER], weights[ids != BARRIER])
    used = np.flatnonzero(uses)
    return dict(zip(used.tolist(), uses[used].tolist(), strict=True))


def _most_used(uses: dict[int, float]) -> list[int]:
    return sorted(uses, key=lambda index: (-uses[index], index))


def _by_merges(entries: BaseEntries, uses: dict[int, float]) -> list[int]:
    """Rank by how often the merge that makes an entry applies, since it saves one token each time."""
    applied: Counter[int] = Counter()
    for index, count in uses.items():
        for each in entries.with_parts(index, ()):
            applied[each] += count  # type: ignore[assignment]
    return _most_used(dict(applied))
