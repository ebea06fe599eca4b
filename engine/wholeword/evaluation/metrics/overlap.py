"""What two vocabularies share, and where two merge lists part ways."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.metrics.figures import Reading
from wholeword.evaluation.report import MergeDivergence, Overlap
from wholeword.formats.encoding.pieces import show_bytes
from wholeword.training.byte_level import read_bytes

Merges = Sequence[tuple[str, str]]
"""In order, spelled as in `tokenizer.json`."""

EXAMPLES = 30
DEPTHS = (10, 100, 1000, 10_000)
_SHOWN_MERGES = 10


def measure_overlap(
    readings: Sequence[Reading], merges: Sequence[Merges], first: int, second: int
) -> Overlap:
    one, other = readings[first].candidate, readings[second].candidate
    # Families that mark a word's edges differently can only be compared without the marks.
    alike = (one.layout.prefix, one.layout.suffix) == (other.layout.prefix, other.layout.suffix)
    ours, theirs = (
        each.spellings if alike else {at: each.bare(at) for at in each.spellings} for each in (one, other)
    )
    only_first, only_second = _missing(ours, set(theirs.values())), _missing(theirs, set(ours.values()))
    return Overlap(
        first=first,
        second=second,
        shared=len(ours) - len(only_first),
        only_first=len(only_first),
        only_second=len(only_second),
        examples_first=_most_used(readings[first], only_first),
        examples_second=_most_used(readings[second], only_second),
        merges=_divergence(
            _plain_merges(one, merges[first], alike), _plain_merges(other, merges[second], alike)
        ),
    )


def _missing(entries: dict[int, bytes], known: set[bytes]) -> list[int]:
    return sorted(index for index, text in entries.items() if text not in known)


def _most_used(reading: Reading, ids: list[int]) -> list[str]:
    return reading.candidate.show(ids[at] for at in np.argsort(-reading.uses[ids], kind="stable")[:EXAMPLES])


def _plain_merges(candidate: Candidate, merges: Merges, with_marks: bool) -> list[tuple[bytes, bytes]]:
    layout = candidate.layout

    def plain(entry: str) -> bytes:
        if not with_marks:
            entry = entry.removeprefix(layout.prefix).removesuffix(layout.suffix)
        text = (
            read_bytes(entry) if layout.byte_level else entry.replace(layout.space_mark or " ", " ").encode()
        )
        return text if with_marks else text.strip()

    # Joining a space to a letter has no counterpart in a family that drops spaces.
    pairs = ((plain(left), plain(right)) for left, right in merges)
    return list(islice(filter(all, pairs), DEPTHS[-1]))


def _divergence(ours: list[tuple[bytes, bytes]], theirs: list[tuple[bytes, bytes]]) -> MergeDivergence | None:
    length = min(len(ours), len(theirs))
    if not length:
        return None
    agree_for = next((at for at in range(length) if ours[at] != theirs[at]), length)
    shared = {}
    for depth in sorted({min(depth, length) for depth in DEPTHS}):
        mine, yours = set(ours[:depth]), set(theirs[:depth])
        shared[depth] = len(mine & yours) / max(len(mine), len(yours))
    following = slice(agree_for, agree_for + _SHOWN_MERGES)
    return MergeDivergence(
        agree_for=agree_for, first=_show(ours[following]), second=_show(theirs[following]), shared=shared
    )


def _show(merges: Iterable[tuple[bytes, bytes]]) -> list[tuple[str, str]]:
    return [(show_bytes(left), show_bytes(right)) for left, right in merges]
