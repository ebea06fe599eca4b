"""Adds terms and whole words of jargon to Unigram's pieces, and drops the pieces that save the least."""

from collections.abc import Collection, Mapping
from itertools import count
from typing import NamedTuple

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I64, Mask
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.longest_match import Matches, find_matches
from wholeword.training.algorithms.viterbi import count_uses, favour_whole, on_grid
from wholeword.training.alphabets import Alphabet
from wholeword.training.weighting.focus import Choice, jargon_worth, strongest_affordable
from wholeword.training.weighting.weights import WeightedWords

_ROUNDS = 5


class _Lattice(NamedTuple):
    in_entries: Matches
    in_words: Matches
    shortest_first: I64
    worth: F64
    """Of each word."""
    novelty: F64
    """Of the unseen words that each word stands for. They are cut like it, but never whole."""


def choose_pieces(
    alphabet: Alphabet,
    words: WeightedWords,
    learned: Mapping[str, float],
    terms: Collection[str],
    spec: ResolvedSpec,
    room: int,
    allowance: float,
    progress: Progress,
) -> dict[str, float]:
    """The scores of the alphabet, the terms, and the pieces to keep, the most valuable first."""
    frequent = words.take(np.flatnonzero(words.counts.occurrences >= spec.min_frequency))
    jargon, letters = jargon_worth(frequent, alphabet.spell), set(alphabet.entries)
    whole_words = [word for word in jargon if len(word) <= spec.max_token_length and letters.issuperset(word)]
    entries = list(dict.fromkeys([*alphabet.entries, *terms, *learned, *whole_words]))
    lattice, lowest = _lattice(alphabet, entries, words), min(learned.values(), default=0.0)
    first_scores = on_grid(np.array([learned.get(entry, lowest) for entry in entries]))
    is_free = np.arange(len(entries)) >= len(letters) + len(terms)
    bonus, tries = np.array([jargon.get(entry, 0.0) for entry in entries]), count()
    sizes = np.geomspace(is_free.sum() + 1, room - len(terms) + 1, _ROUNDS + 1)[1:] - 1

    def choose(pull: float) -> Choice[tuple[I64, F64]]:
        progress("training", 1 - 0.7 ** next(tries))
        kept, scores = np.ones(len(entries), np.bool_), first_scores.copy()
        for size in sizes:
            pieces, uses = _cut(lattice, scores, kept)
            rows = np.flatnonzero(kept & is_free)
            ranked = rows[np.argsort(-(uses * (pieces - 1) + pull * bonus)[rows], kind="stable")]
            kept[ranked[round(size) :]] = False
            smoothed = uses + lattice.worth.min(initial=1.0)
            scores = on_grid(np.log(smoothed / smoothed.sum()))
        _, uses = _cut(lattice, scores, kept)
        return Choice((ranked[kept[ranked]], scores), -float(uses.sum()))

    chosen, scores = strongest_affordable(choose, allowance, spec.focus) if jargon else choose(0.0).kept
    return {entries[index]: float(scores[index]) for index in [*np.flatnonzero(~is_free), *chosen]}


def _lattice(alphabet: Alphabet, entries: list[str], words: WeightedWords) -> _Lattice:
    letters = np.arange(len(alphabet.entries), dtype=np.int32)
    symbols, offsets = alphabet.symbols_of(WordCounts.of(dict.fromkeys(entries[len(letters) :], 1)))
    spelled = np.concatenate([letters, symbols]), np.concatenate([letters, len(letters) + offsets])
    in_entries, in_words = find_matches(spelled, alphabet.symbols_of(words.counts))
    shortest_first = np.argsort(in_entries.lengths, kind="stable")
    return _Lattice(in_entries, in_words, shortest_first, words.worth(), words.novelty())


def _cut(lattice: _Lattice, scores: F64, kept: Mask) -> tuple[I64, F64]:
    """For each entry, the pieces that would replace it and the worth of its uses. Lifts `scores`."""
    pieces = favour_whole(lattice.in_entries, lattice.shortest_first, scores, kept)
    uses = count_uses(lattice.in_words, lattice.worth, scores, kept, True)
    return pieces, uses + count_uses(lattice.in_words, lattice.novelty, scores, kept, False)
