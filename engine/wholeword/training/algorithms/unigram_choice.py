"""This module adds terms and jargon to Unigram's pieces, and prunes those that save the fewest tokens."""

from collections.abc import Collection, Mapping
from itertools import count

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I64, Mask
from wholeword.training.algorithms.longest_match import Matches, find_matches
from wholeword.training.algorithms.viterbi import count_uses, favour_whole, round_scores
from wholeword.training.alphabets import Alphabet
from wholeword.training.inputs import TrainerInputs
from wholeword.training.weighting.focus import Choice, search_bonus_weight

_PRUNING_ROUNDS = 5


def choose_pieces(
    inputs: TrainerInputs, learned: Mapping[str, float], terms: Collection[str]
) -> dict[str, float]:
    """Return the scores of the alphabet, the terms, and the pieces to keep, the most valuable first."""
    # 1. Add the terms and whole words of jargon to the pieces, and find where each entry matches.
    alphabet, words, jargon = inputs.alphabet, inputs.words, inputs.whole_word_bonuses()
    letters, lowest = set(alphabet.entries), min(learned.values(), default=0.0)
    entries = list(dict.fromkeys([*alphabet.entries, *terms, *learned, *filter(letters.issuperset, jargon)]))
    in_entries, in_words = _find_matches(alphabet, entries, words.counts)
    first_scores = round_scores(np.array([learned.get(entry, lowest) for entry in entries]))
    is_optional = np.arange(len(entries)) >= len(letters) + len(terms)
    bonuses = np.array([jargon.get(entry, 0.0) for entry in entries])

    # 2. Count uses with Viterbi. A rare word also stands in for unseen words, which are never whole.
    frequencies, unseen = words.expected_frequencies(), words.unseen_frequencies()
    shortest_first = np.argsort(in_entries.lengths, kind="stable")

    def segment(scores: F64, kept: Mask) -> tuple[I64, F64]:
        """Return how many pieces would replace each entry, and its uses. This may raise `scores`."""
        pieces = favour_whole(in_entries, shortest_first, scores, kept)
        uses = count_uses(in_words, frequencies, scores, kept, True)
        return pieces, uses + count_uses(in_words, unseen, scores, kept, False)

    # 3. Prune in rounds. After each one, estimate the scores again from the uses.
    sizes = np.geomspace(is_optional.sum() + 1, inputs.budget - len(terms) + 1, _PRUNING_ROUNDS + 1)[1:] - 1
    tries = count()

    def choose(bonus_weight: float) -> Choice[tuple[I64, F64]]:
        inputs.progress("training", 1 - 0.7 ** next(tries))
        kept, scores = np.ones(len(entries), np.bool_), first_scores.copy()
        for size in sizes:
            pieces, uses = segment(scores, kept)
            rows = np.flatnonzero(kept & is_optional)
            ranked = rows[np.argsort(-(uses * (pieces - 1) + bonus_weight * bonuses)[rows], kind="stable")]
            kept[ranked[round(size) :]] = False
            smoothed = uses + frequencies.min(initial=1.0)
            scores = round_scores(np.log(smoothed / smoothed.sum()))
        _, uses = segment(scores, kept)
        return Choice((ranked[kept[ranked]], scores), -float(uses.sum()))

    token_budget, focus = inputs.token_budget, inputs.spec.focus
    chosen, scores = search_bonus_weight(choose, token_budget, focus) if jargon else choose(0.0).kept
    return {entries[index]: float(scores[index]) for index in [*np.flatnonzero(~is_optional), *chosen]}


def _find_matches(alphabet: Alphabet, entries: list[str], counts: WordCounts) -> tuple[Matches, Matches]:
    letters = np.arange(len(alphabet.entries), dtype=np.int32)
    symbols, offsets = alphabet.symbols_of(WordCounts.of(dict.fromkeys(entries[len(letters) :], 1)))
    spelled = np.concatenate([letters, symbols]), np.concatenate([letters, len(letters) + offsets])
    return find_matches(spelled, alphabet.symbols_of(counts))
