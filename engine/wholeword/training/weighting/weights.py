"""This module holds words with their weights, and predicts how often each will occur in new text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts, add_counts
from wholeword.native.kernels import F64, I64

_DISCOUNT = 0.6
"""A word found in `d` documents turns up in about `d - 0.6` of as many new ones (Good-Turing, for Zipf)."""
_JARGON_BOOST = 6.0
"""This is enough to bring the merges that complete rare jargon among the candidates."""


@dataclass(frozen=True)
class WeightedWords:
    counts: WordCounts
    """The languages are added up, so that each word has one row."""
    scale: F64
    """One occurrence of each word has this weight."""
    jargon: F64 | None = None
    """Under focus, this says from 0 to 1 how much it matters that each word stays whole."""
    budget_share: float = 1.0
    """Focus may forecast this share of its token budget. It is lower where forecasts are known to be low."""

    def take(self, rows: I64) -> "WeightedWords":
        jargon = None if self.jargon is None else self.jargon[rows]
        return replace(self, counts=self.counts.take(rows), scale=self.scale[rows], jargon=jargon)

    def expected_frequencies(self) -> F64:
        """Return each word's weighted frequency, which is what saving one token in it gains.

        Under focus this is predicted for new text, where a word that filled one document seldom recurs.
        """
        occurrences, documents = self.counts.occurrences, self.counts.documents
        if self.jargon is None:
            return self.scale * occurrences
        return self.scale * np.sqrt(occurrences / documents) * (documents - _DISCOUNT)

    def unseen_frequencies(self) -> F64:
        """Predict the frequency of unseen words. Each word found in one document stands for one of them."""
        return np.where(self.counts.documents == 1, self.scale * np.sqrt(self.counts.occurrences), 0.0)

    def discounts(self) -> F64:
        """Return what the prediction takes from each word. It goes to unseen words with the same pieces."""
        return self.scale * (0.0 if self.jargon is None else _DISCOUNT)

    def weights(self) -> F64:
        """Return the weights that the merge loop counts."""
        return self.expected_frequencies() * (1 if self.jargon is None else 1 + _JARGON_BOOST * self.jargon)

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
    """Add up the counts of corpora, each with its weight. A language that is not listed has the weight 1."""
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


def to_fixed_point(weights: F64, unit: int) -> I64:
    """Convert weights to integers in which `unit` stands for 1, since the merge loop must add exactly."""
    return np.maximum(np.rint(weights * unit), 1).astype(np.int64)


def fixed_point_unit(weights: F64) -> int:
    return 1 if np.array_equal(weights, np.rint(weights)) else 256
