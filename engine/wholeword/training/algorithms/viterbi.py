"""Unigram's likeliest cut, quick to repeat with ever fewer entries."""

import numpy as np

from wholeword.native.kernels import F64, I32, I64, Mask, kernel, routine
from wholeword.training.algorithms.longest_match import Matches

SCORE_STEP = 1 / 64
"""Sums of its multiples are exact in 32 bits, so `sentencepiece` and `tokenizers` settle ties alike."""

_NONE = -1


def on_grid(scores: F64) -> F64:
    return np.rint(scores / SCORE_STEP) * SCORE_STEP


def count_uses(words: Matches, worth: F64, scores: F64, kept: Mask, may_stay_whole: bool) -> F64:
    """For each entry, the worth of the words whose likeliest cut has it."""
    uses = np.zeros(len(kept))
    _count_uses(words, worth, scores, kept, may_stay_whole, uses, *_scratch(words))
    return uses


def favour_whole(entries: Matches, shortest_first: I64, scores: F64, kept: Mask) -> I64:
    """Raise each kept entry's score above that of any cut of it. Returns the pieces of the best such cuts."""
    pieces = np.ones(len(kept), np.int64)
    _favour_whole(entries, shortest_first, scores, kept, pieces, *_scratch(entries))
    return pieces


def _scratch(strings: Matches) -> tuple[F64, I32]:
    places = np.diff(strings.offsets).max(initial=0) + 1
    return np.empty(places), np.empty(places, np.int32)


@kernel
def _count_uses(
    words: Matches, worth: F64, scores: F64, kept: Mask, may_stay_whole: bool, uses: F64, best: F64, last: I32
) -> None:
    for word in range(len(worth)):
        at = _best_path(words, word, scores, kept, may_stay_whole, best, last) if worth[word] else 0
        while at:
            entry = last[at]
            if entry == _NONE:
                at -= 1
            else:
                uses[entry] += worth[word]
                at -= words.lengths[entry]


@kernel
def _favour_whole(
    entries: Matches, shortest_first: I64, scores: F64, kept: Mask, pieces: I64, best: F64, last: I32
) -> None:
    for entry in shortest_first:
        if kept[entry] and entries.lengths[entry] > 1:
            at = _best_path(entries, entry, scores, kept, False, best, last)
            scores[entry] = max(scores[entry], best[at] + SCORE_STEP)
            pieces[entry] = 0
            while at:
                at -= entries.lengths[last[at]]
                pieces[entry] += 1


@routine
def _best_path(
    strings: Matches, index: int, scores: F64, kept: Mask, may_stay_whole: bool, best: F64, last: I32
) -> int:
    """For each start of one string, fill in its best score and last entry. Returns the string's length."""
    first = strings.offsets[index]
    length = int(strings.offsets[index + 1] - first)
    longest = length if may_stay_whole else max(length - 1, 1)
    for at in range(length + 1):
        best[at] = -np.inf if at else 0.0
    for at in range(length):
        entry = strings.longest[first + at]
        if entry == _NONE:
            best[at + 1], last[at + 1] = best[at], _NONE
        while entry != _NONE:
            end, score = at + strings.lengths[entry], best[at] + scores[entry]
            if kept[entry] and end - at <= longest and score > best[end]:
                best[end], last[end] = score, entry
            entry = strings.shorter[entry]
    return length
