"""This module finds the entries that two vocabularies share, and where their merge lists start to differ."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from wholeword.evaluation.measured_tokenizer import MeasuredTokenizer
from wholeword.evaluation.metrics.figures import TokenizedText
from wholeword.evaluation.report import MergeDivergence, Overlap
from wholeword.formats.encoding.pieces import entry_bytes, show_bytes

Merges = Sequence[tuple[str, str]]
"""The merges are in rank order, and spelled as in `tokenizer.json`."""

EXAMPLES = 30
DEPTHS = (10, 100, 1000, 10_000)
_SHOWN_MERGES = 10


def measure_overlap(
    tokenized: Sequence[TokenizedText], merges: Sequence[Merges], first: int, second: int
) -> Overlap:
    one, other = tokenized[first].tokenizer, tokenized[second].tokenizer
    # Two families that mark word boundaries differently can only be compared without their markers.
    alike = (one.layout.prefix, one.layout.suffix) == (other.layout.prefix, other.layout.suffix)
    ours, theirs = (
        each.token_bytes if alike else {at: each.stripped(at) for at in each.entries} for each in (one, other)
    )
    only_first, only_second = _missing(ours, set(theirs.values())), _missing(theirs, set(ours.values()))
    # Without markers, several entries can spell one text. Each is paired once, so the counts add up.
    shared = (Counter(ours.values()) & Counter(theirs.values())).total()
    return Overlap(
        first=first,
        second=second,
        shared=shared,
        only_first=len(ours) - shared,
        only_second=len(theirs) - shared,
        examples_first=_most_used(tokenized[first], only_first),
        examples_second=_most_used(tokenized[second], only_second),
        merges=_divergence(_as_bytes(one, merges[first], alike), _as_bytes(other, merges[second], alike)),
    )


def _missing(entries: dict[int, bytes], known: set[bytes]) -> list[int]:
    return sorted(index for index, text in entries.items() if text not in known)


def _most_used(tokenized: TokenizedText, ids: list[int]) -> list[str]:
    return tokenized.tokenizer.show(sorted(ids, key=lambda index: -tokenized.counts[index])[:EXAMPLES])


def _as_bytes(tokenizer: MeasuredTokenizer, merges: Merges, keep_markers: bool) -> list[tuple[bytes, bytes]]:
    layout = tokenizer.layout

    def convert(entry: str) -> bytes:
        if keep_markers:
            return entry_bytes(layout, entry)
        return entry_bytes(layout, entry.removeprefix(layout.prefix).removesuffix(layout.suffix)).strip()

    # Joining a space to a letter has no counterpart in a family that drops spaces, so it is left out.
    pairs = ((convert(left), convert(right)) for left, right in merges)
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
    following = (merges[agree_for : agree_for + _SHOWN_MERGES] for merges in (ours, theirs))
    first, second = ([(show_bytes(left), show_bytes(right)) for left, right in each] for each in following)
    return MergeDivergence(agree_for=agree_for, first=first, second=second, shared=shared)
