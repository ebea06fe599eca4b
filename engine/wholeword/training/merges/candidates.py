"""Merges as learned, spelled out, before any are chosen."""

from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from wholeword.native.kernels import F64, I32, Mask, Records
from wholeword.progress import Progress
from wholeword.spec import MergeRule, ResolvedSpec
from wholeword.training.alphabets import BYTES, Alphabet
from wholeword.training.merges.learn import Words, learn_merges
from wholeword.training.vocabulary import MergeList
from wholeword.training.weighting.weights import WeightedWords, to_whole_numbers, unit_for


@dataclass(frozen=True)
class Candidates:
    entries: list[str]
    """By symbol: the alphabet, then the result of each merge."""
    parts: I32
    """For each merge, its left and right symbol."""
    occurrences: list[int]
    scores: list[float]
    worth: F64
    """Of the tokens that each merge saved."""

    @classmethod
    def of(
        cls, alphabet: Alphabet, records: Records, rule: MergeRule, unit: float, worth: F64
    ) -> "Candidates":
        """From what `learn_merges` gave for weights that were multiplied by `unit`, as `worth` still is."""
        entries, parts = list(alphabet.entries), np.stack([records["left"], records["right"]], axis=1)
        alphabet.append_results(entries, parts)
        scores = records["score"] * unit if rule == "ratio" else records["score"] / unit
        return cls(entries, parts, records["occurrences"].tolist(), scores.tolist(), worth / unit)

    def __len__(self) -> int:
        return len(self.parts)

    def results(self) -> list[str]:
        return self.entries[len(self.entries) - len(self) :]

    def merges(self, kept: Mask | None = None) -> MergeList:
        lefts, rights = np.array(self.entries, object)[self.parts.T].tolist()
        columns: list[list[Any]] = [lefts, rights, self.results(), self.occurrences, self.scores]
        if kept is not None:
            is_kept = kept.tolist()
            columns = [list(compress(column, is_kept)) for column in columns]
        return MergeList(*columns)


def learn_candidates(
    alphabet: Alphabet, words: WeightedWords, limit: int, spec: ResolvedSpec, progress: Progress
) -> Candidates:
    weights, rule = words.weights(), spec.merge_rule
    unit = unit_for(weights)
    set_aside = np.rint(words.set_aside() * unit).astype(np.int64)
    # Bytes are their own symbols, and a copy would be four times their size.
    counts = words.counts
    symbols, offsets = (counts.text, counts.offsets) if alphabet is BYTES else alphabet.symbols_of(counts)
    records = learn_merges(
        Words(
            symbols,
            offsets,
            weights=to_whole_numbers(weights, unit),
            occurrences=words.counts.occurrences,
            worth=to_whole_numbers(words.worth(), unit) + set_aside,
        ),
        np.ones(len(alphabet.entries), np.int32),
        limit,
        rule,
        min_frequency=spec.min_frequency,
        max_length=spec.max_token_length,
        progress=progress,
    )
    # One word's share is taken off again: a merge that a single word gave rise to will not serve new ones.
    worth = np.maximum(
        records["worth"] - (np.median(set_aside) if len(set_aside) else 0), records["worth"] / 3
    )
    return Candidates.of(alphabet, records, rule, unit, worth)
