"""This module has the corpus's words as the base's model sees them."""

from dataclasses import dataclass

import numpy as np

from wholeword.native.kernels import F64, I64
from wholeword.operations.extension.base import Base
from wholeword.training.weighting.weights import WeightedWords


@dataclass(frozen=True)
class ModelWords:
    """These are the distinct words after the base's normaliser and split, with their figures added up."""

    words: list[str]
    occurrences: I64
    weights: F64
    frequencies: F64
    bonuses: dict[str, float]
    """Each word of jargon earns this bonus if it stays whole."""
    of_counted: I64
    """For each counted word, this has the index of the one word that it becomes, or -1."""

    @classmethod
    def of(cls, base: Base, counted: WeightedWords) -> "ModelWords":
        indexes: dict[str, int] = {}
        pairs = [
            (row, indexes.setdefault(word, len(indexes)))
            for row, words in enumerate(base.counted_words(counted.counts.words()))
            for word in words
        ]
        rows, targets = np.array(pairs, np.int64).reshape(-1, 2).T
        frequencies = counted.expected_frequencies()
        stays_one_word = np.bincount(rows, minlength=len(frequencies)) == 1
        whole = frequencies * stays_one_word * (0 if counted.jargon is None else counted.jargon)
        occurrences = np.zeros(len(indexes), np.int64)
        np.add.at(occurrences, targets, counted.counts.occurrences[rows])
        weights, frequencies, whole = (
            np.bincount(targets, figures[rows], len(indexes)).astype(np.float64)
            for figures in (counted.weights(), frequencies, whole)
        )
        jargon = {word: value for word, value in zip(indexes, whole.tolist(), strict=True) if value}
        of_counted = np.full(len(stays_one_word), -1)
        of_counted[rows] = np.where(stays_one_word[rows], targets, -1)
        return cls(list(indexes), occurrences, weights, frequencies, jargon, of_counted)
