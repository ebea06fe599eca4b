"""This module finds Unigram's likeliest segmentations. It is quick to repeat with ever fewer entries."""

import numpy as np

from wholeword.native.kernels import F64, I32, I64, Mask, kernel, routine
from wholeword.training.algorithms.longest_match import Matches

SCORE_STEP = 1 / 64
"""Sums of its multiples are exact in 32 bits, so `sentencepiece` and `tokenizers` settle ties alike."""

_NONE = -1


def round_scores(scores: F64) -> F64:
    return np.rint(scores / SCORE_STEP) * SCORE_STEP


@kernel
def count_uses(words: Matches, frequencies: F64, scores: F64, kept: Mask, may_stay_whole: bool) -> F64:
    """For each entry, add up the frequencies of the words whose likeliest segmentation uses it."""
    uses = np.zeros(len(kept))
    best, last = np.empty(len(words.longest) + 1), np.empty(len(words.longest) + 1, np.int32)
    for word in range(len(frequencies)):
        at = _viterbi(words, word, scores, kept, may_stay_whole, best, last) if frequencies[word] else 0
        while at:
            entry = last[at]
            if entry == _NONE:
                at -= 1
            else:
                uses[entry] += frequencies[word]
                at -= words.lengths[entry]
    return uses


@kernel
def favour_whole(entries: Matches, shortest_first: I64, scores: F64, kept: Mask) -> I64:
    """Raise each kept entry's score above its best segmentation's, and return how many pieces that has."""
    pieces = np.ones(len(kept), np.int64)
    best, last = np.empty(len(entries.longest) + 1), np.empty(len(entries.longest) + 1, np.int32)
    for entry in shortest_first:
        if kept[entry] and entries.lengths[entry] > 1:
            at = _viterbi(entries, entry, scores, kept, False, best, last)
            scores[entry] = max(scores[entry], best[at] + SCORE_STEP)
            pieces[entry] = 0
            while at:
                at -= entries.lengths[last[at]]
                pieces[entry] += 1
    return pieces


@routine
def _viterbi(
    strings: Matches, index: int, scores: F64, kept: Mask, may_stay_whole: bool, best: F64, last: I32
) -> int:
    """Fill in the best score and the last entry of each prefix of one string, and return its length."""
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
