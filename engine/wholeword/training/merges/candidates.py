"""This module runs the merge loop, and spells its merges out as candidates for the vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from wholeword.native.kernels import F64, I32, Mask
from wholeword.progress import Progress, silent
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import BYTES, Alphabet
from wholeword.training.inputs import TrainerInputs
from wholeword.training.merges.barred import NOTHING_BARRED, Barred, barred_merges
from wholeword.training.merges.learn import Words, learn_merges
from wholeword.training.vocabulary import MergeList
from wholeword.training.weighting.weights import fixed_point_unit, to_fixed_point


@dataclass(frozen=True)
class Candidates:
    entries: list[str]
    """A symbol is an index into these. The alphabet comes first, and then the result of each merge."""
    parts: I32
    """Each merge has a row with its left and right symbol."""
    occurrences: list[int]
    scores: list[float]
    savings: F64
    """Each merge is expected to save this many tokens in new text."""
    required: Sequence[int] = ()
    """These merges lead to glossary terms, and must be kept."""
    barred: Barred = NOTHING_BARRED

    def __len__(self) -> int:
        return len(self.parts)

    def results(self) -> list[str]:
        return self.entries[len(self.entries) - len(self) :]

    def values(self, focus: float) -> F64:
        """Return the value of keeping each merge. Without focus, the order of learning decides."""
        values = self.savings.copy() if focus else np.arange(len(self), 0, -1, dtype=np.float64)
        values[list(self.required)] = np.inf
        return values

    def merges(self, kept: Mask | None = None) -> MergeList:
        lefts, rights = np.array(self.entries, object)[self.parts.T].tolist()
        columns: list[list[Any]] = [lefts, rights, self.results(), self.occurrences, self.scores]
        if kept is not None:
            is_kept = kept.tolist()
            columns = [list(compress(column, is_kept)) for column in columns]
        return MergeList(*columns)


def merge_candidates(
    alphabet: Alphabet,
    lengths: I32,
    words: Words,
    unit: int,
    limit: int,
    spec: ResolvedSpec,
    progress: Progress = silent,
) -> Candidates:
    """Learn up to `limit` merges from words whose weights are in fixed point, with `unit` standing for 1."""
    rule, barred = spec.merge_rule, barred_merges(spec.excluded, alphabet.entries)
    limits = {"min_frequency": spec.min_frequency, "max_length": spec.max_token_length}
    records = learn_merges(words, lengths, limit, rule, **limits, barred=barred, progress=progress)
    entries, parts = list(alphabet.entries), np.stack([records["left"], records["right"]], axis=1)
    for left, right in zip(records["left"].tolist(), records["right"].tolist(), strict=True):
        entries.append(alphabet.join(entries[left], entries[right]))
    scores = records["score"] * unit if rule == "ratio" else records["score"] / unit
    savings = records["expected_frequency"] / unit
    return Candidates(
        entries, parts, records["occurrences"].tolist(), scores.tolist(), savings, barred=barred
    )


def learn_candidates(inputs: TrainerInputs, limit: int) -> Candidates:
    """Learn up to `limit` merges for a new vocabulary."""
    alphabet, counts, weights = inputs.alphabet, inputs.words.counts, inputs.words.weights()
    # Bytes are their own symbols, and a copy would be four times their size.
    symbols, offsets = (counts.text, counts.offsets) if alphabet is BYTES else alphabet.symbols_of(counts)
    unit = fixed_point_unit(weights)
    discounts = np.rint(inputs.words.discounts() * unit).astype(np.int64)
    frequencies = to_fixed_point(inputs.words.expected_frequencies(), unit) + discounts
    words = Words(symbols, offsets, to_fixed_point(weights, unit), counts.occurrences, frequencies)
    lengths = np.ones(len(alphabet.entries), np.int32)
    learned = merge_candidates(alphabet, lengths, words, unit, limit, inputs.spec, inputs.progress)
    # One word's discount is taken off again, since a merge that only one word uses will not serve new words.
    discount = np.median(discounts) / unit if len(discounts) else 0
    return replace(learned, savings=np.maximum(learned.savings - discount, learned.savings / 3))
