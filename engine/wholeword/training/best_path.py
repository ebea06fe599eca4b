"""Unigram's likeliest cut, quick to repeat with ever fewer entries."""

import numpy as np

from wholeword.kernels import F64, I32, I64, Mask, kernel, routine
from wholeword.training.longest_match import Matches

SCORE_STEP = 1 / 64
"""Sums of its multiples are exact in 32 bits, so `sentencepiece` and `tokenizers` settle ties alike."""

_NONE = -1


@kernel
def count_uses(words: Matches, worth: F64, scores: F64, kept: Mask) -> F64:
    """For each entry, the worth of the words whose likeliest cut has it."""
    uses = np.zeros(len(kept))
    best, last = _scratch(words)
    for word in range(len(worth)):
        at = _best_path(words, word, scores, kept, _NONE, best, last)
        while at:
            entry = last[at]
            if entry == _NONE:
                at -= 1
            else:
                uses[entry] += worth[word]
                at -= words.lengths[entry]
    return uses


@kernel
def favour_whole(entries: Matches, shortest_first: I64, scores: F64, kept: Mask) -> I64:
    """Raise each kept entry's score above that of any cut of it. Returns the pieces of the best such cuts."""
    pieces = np.ones(len(kept), np.int64)
    best, last = _scratch(entries)
    for entry in shortest_first:
        if kept[entry] and entries.lengths[entry] > 1:
            at = _best_path(entries, entry, scores, kept, entry, best, last)
            scores[entry] = max(scores[entry], best[at] + SCORE_STEP)
            pieces[entry] = 0
            while at:
                at -= entries.lengths[last[at]]
                pieces[entry] += 1
    return pieces


@kernel
def _scratch(strings: Matches) -> tuple[F64, I32]:
    longest = 0
    for index in range(len(strings.offsets) - 1):
        longest = max(longest, strings.offsets[index + 1] - strings.offsets[index])
    return np.empty(longest + 1), np.empty(longest + 1, np.int32)


@routine
def _best_path(
    strings: Matches, index: int, scores: F64, kept: Mask, barred: int, best: F64, last: I32
) -> int:
    """For each start of one string, fill in its best score and last entry. Returns the string's length."""
    first = strings.offsets[index]
    length = int(strings.offsets[index + 1] - first)
    for at in range(length + 1):
        best[at] = -np.inf if at else 0.0
    for at in range(length):
        entry = strings.longest[first + at]
        if entry == _NONE:
            best[at + 1], last[at + 1] = best[at], _NONE
        while entry != _NONE:
            end, score = at + strings.lengths[entry], best[at] + scores[entry]
            if kept[entry] and entry != barred and score > best[end]:
                best[end], last[end] = score, entry
            entry = strings.shorter[entry]
    return length
