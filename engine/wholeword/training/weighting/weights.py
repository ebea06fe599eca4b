"""How much each word counts in training: blends of corpora, the balance of languages, and focus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts, add_counts
from wholeword.native.kernels import F64, I64

_NOVELTY = 0.6
"""A word found in `d` documents turns up in about `d - 0.6` of as many new ones (Good-Turing, for Zipf)."""
_JARGON_BOOST = 6.0
"""Enough to bring the merges that complete rare jargon among the candidates."""


@dataclass(frozen=True)
class WeightedWords:
    counts: WordCounts
    """In one language, so that each word has one row."""
    scale: F64
    """What one occurrence of each word counts for."""
    jargon: F64 | None = None
    """Under focus, from 0 to 1 for each word: how much it matters that it stays whole."""

    def take(self, rows: I64) -> "WeightedWords":
        jargon = None if self.jargon is None else self.jargon[rows]
        return WeightedWords(self.counts.take(rows), self.scale[rows], jargon)

    def worth(self) -> F64:
        """What it is worth to save a token in each word.

        Under focus that is a forecast for new text, in which a word that filled one document seldom recurs.
        """
        occurrences, documents = self.counts.occurrences, self.counts.documents
        if self.jargon is None:
            return self.scale * occurrences
        return self.scale * np.sqrt(occurrences / documents) * (documents - _NOVELTY)

    def novelty(self) -> F64:
        """The worth of new words like each of these. New text has as many as one document alone gave here."""
        return np.where(self.counts.documents == 1, self.scale * np.sqrt(self.counts.occurrences), 0.0)

    def set_aside(self) -> F64:
        """What the forecast takes from each word: it belongs to new words, made of the same pieces."""
        return self.scale * (0.0 if self.jargon is None else _NOVELTY)

    def weights(self) -> F64:
        return self.worth() if self.jargon is None else self.worth() * (1 + _JARGON_BOOST * self.jargon)

    def without(self, covered: WordCounts) -> "WeightedWords":
        """Leave out occurrences that something else takes care of, such as a term's entry."""
        rows = self.counts.row_finder()(covered.text, covered.spans())
        left = self.counts.occurrences.copy()
        np.subtract.at(left, rows[rows >= 0], covered.occurrences[rows >= 0])
        counts = replace(self.counts, occurrences=left, documents=np.minimum(self.counts.documents, left))
        return replace(self, counts=counts).take(np.flatnonzero(left > 0))


def blend(
    parts: Sequence[tuple[WordCounts, float]], language_weights: Mapping[str, float], min_documents: int = 1
) -> WeightedWords:
    """Each corpus's counts with its weight. A language that is not listed has the weight 1."""
    counts = add_counts([part for part, _ in parts]).in_one_language()
    scale = np.ones(len(counts))
    if language_weights or any(weight != 1 for _, weight in parts):
        find_rows, weighted = counts.row_finder(), np.zeros(len(counts))
        for part, weight in parts:
            by_language = np.array([weight * language_weights.get(code, 1.0) for code in part.languages])
            rows = find_rows(part.text, part.spans())
            weighted += np.bincount(rows, by_language[part.language] * part.occurrences, len(counts))
        scale = weighted / counts.occurrences
    words = WeightedWords(counts, scale)
    return words.take(np.flatnonzero(counts.documents >= min_documents)) if min_documents > 1 else words


def to_whole_numbers(weights: F64, unit: int) -> I64:
    """The merge loop adds and subtracts exactly, so fractions become multiples of one `unit`-th."""
    return np.maximum(np.rint(weights * unit), 1).astype(np.int64)


def unit_for(weights: F64) -> int:
    return 1 if np.array_equal(weights, np.rint(weights)) else 256
