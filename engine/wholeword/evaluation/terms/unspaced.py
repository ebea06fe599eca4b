"""Candidate terms in scripts without spaces, where only repetition shows where a term starts and ends.

A string is one when it repeats, no longer string holds most of its uses, it somewhere opens and somewhere
closes a run of letters, and wherever it is cut in two, one half is mostly found with the other.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, UNSPACED
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import distinct, label_spans, slices
from wholeword.native.kernels import I64, Mask

LONGEST_STRING, LONGEST_IN_HAN = 24, 8
"""In characters. More Han characters than this are a clause."""

_NESTED, _COHESION = 0.7, 0.5
_HIRAGANA, _KATAKANA = (0x3041, 0x309F), (0x30A1, 0x30FA)
_LONG_VOWEL, _FIRST_HAN = 0x30FC, 0x2E80


class _Repeats(NamedTuple):
    """Every occurrence of the repeated strings of one length, in the text's order."""

    starts: I64
    label: I64
    uses: I64
    """Of the string at each start."""

    def uses_at(self, starts: I64) -> I64:
        """0 where the string is not a repeated one."""
        if not len(self.starts):
            return np.zeros_like(starts)
        at = np.searchsorted(self.starts, starts).clip(max=len(self.starts) - 1)
        return np.where(self.starts[at] == starts, self.uses[at], 0)


def unspaced_terms(text: Text, least_documents: int) -> dict[str, int]:
    """With their occurrences."""
    unspaced = text.classes & UNSPACED != 0
    if not unspaced.any():
        return {}
    # Hiragana spells grammar, and a run of Katakana is a word already.
    katakana = _within(text, *_KATAKANA) | (text.points == _LONG_VOWEL)
    others = unspaced & (text.classes & (LETTER | MARK) != 0) & ~katakana & ~_within(text, *_HIRAGANA)
    starts, ends = np.flatnonzero(np.diff(katakana, prepend=False)).reshape(-1, 2).T.copy()
    fitting = (ends - starts > 2) & (ends - starts <= LONGEST_STRING)
    terms = _tally(text, starts[fitting], ends[fitting], least_documents)
    for starts, length in _cohesive_strings(text, others, max(least_documents, 2)):
        terms |= _tally(text, starts, starts + length, least_documents)
    return terms


def _within(text: Text, first: int, last: int) -> Mask:
    return (text.points >= first) & (text.points <= last)


def _tally(text: Text, starts: I64, ends: I64, least_documents: int) -> dict[str, int]:
    label, first = label_spans(text.points, starts, ends)
    uses = np.bincount(label, minlength=len(first))
    documents = np.bincount(distinct(label << 32 | text.document_at(starts)) >> 32, minlength=len(first))
    kept = (uses > 1) & (documents >= least_documents)
    spellings = slices(text.joined, starts[first[kept]], ends[first[kept]])
    return dict(zip(spellings, uses[kept].tolist(), strict=True))


def _repeats_by_length(text: Text, inside: Mask, least: int) -> Iterator[_Repeats]:
    starts = np.flatnonzero(inside)
    for length in range(1, LONGEST_STRING + 2):
        label = label_spans(text.points, starts, starts + length).of_span
        uses = np.bincount(label)[label]
        repeats = _Repeats(*(each[uses >= least] for each in (starts, label, uses)))
        yield repeats
        # A string can only repeat if it does without its first character, and without its last.
        starts = repeats.starts[:-1][np.diff(repeats.starts) == 1]


def _cohesive_strings(text: Text, inside: Mask, least: int) -> Iterator[tuple[I64, int]]:
    """For each length, where such strings start."""
    by_length = dict(enumerate(_repeats_by_length(text, inside, least), start=1))
    for length in range(2, LONGEST_STRING + 1):
        (starts, label, uses), longer = by_length[length], by_length[length + 1]
        most_inside = np.zeros(label.max(initial=0) + 1, np.int64)
        holds = np.searchsorted(starts, longer.starts)
        for part in (holds, holds + 1):
            np.maximum.at(most_inside, label[part], longer.uses)
        kept = most_inside[label] < _NESTED * uses
        kept &= (text.points[starts] < _FIRST_HAN) | (length <= LONGEST_IN_HAN)
        for at_edge in (~inside[starts - 1], ~inside[starts + length]):
            kept &= np.isin(label, label[at_edge])
        kept &= (text.classes[starts] | text.classes[starts + length]) & MARK == 0
        starts, uses = starts[kept], uses[kept]
        for cut in range(1, length):
            rarer_half = np.minimum(
                by_length[cut].uses_at(starts), by_length[length - cut].uses_at(starts + cut)
            )
            holds_together = uses >= _COHESION * rarer_half
            starts, uses = starts[holds_together], uses[holds_together]
        yield starts, length
