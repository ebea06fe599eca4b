"""This module finds candidate terms in scripts without spaces, where only repetition shows their limits.

A string is a candidate if it repeats, no longer string holds most of its occurrences, it somewhere starts and
somewhere ends a run of letters, and wherever it is split in two, one half mostly occurs with the other.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, UNSPACED
from wholeword.evaluation.text.sample_text import Text
from wholeword.evaluation.text.spans import label_spans, slices
from wholeword.native.kernels import I64, Mask

LONGEST_STRING, LONGEST_IN_HAN = 24, 8
"""These limits count characters. A longer run of Han characters is a clause and not a term."""

_NESTED, _COHESION = 0.7, 0.5
_HIRAGANA, _KATAKANA = (0x3041, 0x309F), (0x30A1, 0x30FA)
_LONG_VOWEL, _FIRST_HAN = 0x30FC, 0x2E80


class _Repeats(NamedTuple):
    """This lists every occurrence of the repeated strings of one length, in the text's order."""

    starts: I64
    label: I64
    counts: I64
    """This says how often the string at each start occurs."""

    def count_at(self, starts: I64) -> I64:
        """Return the count of the string at each of `starts`, or 0 if that string does not repeat."""
        if not len(self.starts):
            return np.zeros_like(starts)
        at = np.searchsorted(self.starts, starts).clip(max=len(self.starts) - 1)
        return np.where(self.starts[at] == starts, self.counts[at], 0)


def unspaced_terms(text: Text, least_documents: int) -> dict[str, int]:
    """Map each candidate term to its number of occurrences."""
    unspaced = text.classes & UNSPACED != 0
    if not unspaced.any():
        return {}
    # Hiragana spells function words and endings, and a run of Katakana is already a word.
    katakana = _within(text, *_KATAKANA) | (text.points == _LONG_VOWEL)
    others = unspaced & (text.classes & (LETTER | MARK) != 0) & ~katakana & ~_within(text, *_HIRAGANA)
    starts, ends = np.flatnonzero(np.diff(katakana, prepend=False)).reshape(-1, 2).T.copy()
    fitting = (ends - starts > 2) & (ends - starts <= LONGEST_STRING)
    terms = _frequent(text, starts[fitting], ends[fitting], least_documents)
    for starts, length in _cohesive_strings(text, others, max(least_documents, 2)):
        terms |= _frequent(text, starts, starts + length, least_documents)
    return terms


def _within(text: Text, first: int, last: int) -> Mask:
    return (text.points >= first) & (text.points <= last)


def _frequent(text: Text, starts: I64, ends: I64, least_documents: int) -> dict[str, int]:
    (_, first), counts, documents = text.count_spans(starts, ends)
    kept = (counts > 1) & (documents >= least_documents)
    spellings = slices(text.joined, starts[first[kept]], ends[first[kept]])
    return dict(zip(spellings, counts[kept].tolist(), strict=True))


def _repeats_by_length(text: Text, inside: Mask, least: int) -> Iterator[_Repeats]:
    starts = np.flatnonzero(inside)
    for length in range(1, LONGEST_STRING + 2):
        label = label_spans(text.points, starts, starts + length).of_span
        counts = np.bincount(label)[label]
        repeats = _Repeats(*(each[counts >= least] for each in (starts, label, counts)))
        yield repeats
        # A string can only repeat if it also repeats without its first character, and without its last.
        starts = repeats.starts[:-1][np.diff(repeats.starts) == 1]


def _cohesive_strings(text: Text, inside: Mask, least: int) -> Iterator[tuple[I64, int]]:
    """Yield the starts of the candidates of each length, with that length."""
    by_length = dict(enumerate(_repeats_by_length(text, inside, least), start=1))
    for length in range(2, LONGEST_STRING + 1):
        (starts, label, counts), longer = by_length[length], by_length[length + 1]
        most_inside = np.zeros(label.max(initial=0) + 1, np.int64)
        holds = np.searchsorted(starts, longer.starts)
        for part in (holds, holds + 1):
            np.maximum.at(most_inside, label[part], longer.counts)
        kept = most_inside[label] < _NESTED * counts
        kept &= (text.points[starts] < _FIRST_HAN) | (length <= LONGEST_IN_HAN)
        for at_edge in (~inside[starts - 1], ~inside[starts + length]):
            kept &= np.isin(label, label[at_edge])
        kept &= (text.classes[starts] | text.classes[starts + length]) & MARK == 0
        starts, counts = starts[kept], counts[kept]
        for split in range(1, length):
            halves = by_length[split].count_at(starts), by_length[length - split].count_at(starts + split)
            holds_together = counts >= _COHESION * np.minimum(*halves)
            starts, counts = starts[holds_together], counts[holds_together]
        yield starts, length
