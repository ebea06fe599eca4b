"""This module trains WordPiece. Under focus, it keeps the entries that longest match makes the best use of.

The encoder never looks at merges, so an entry that only led to another can go, and a whole word can come in.
"""

from collections.abc import Collection, Sequence

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64, Mask
from wholeword.training.algorithms.longest_match import (
    count_containing,
    count_replacements,
    count_uses,
    find_matches,
    flatten,
    spell_merges,
)
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.term_entries import (
    fit_term_entries,
    spellings_to_isolate,
    without_term_occurrences,
)
from wholeword.training.inputs import TrainerInputs
from wholeword.training.merges.candidates import Candidates, learn_candidates
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.focus import Choice, search_bonus_weight

_PRUNING_ROUNDS = 8


def train_wordpiece(inputs: TrainerInputs) -> Vocabulary:
    spec, alphabet, terms = inputs.spec, inputs.alphabet, fit_term_entries(inputs)
    inputs = without_term_occurrences(inputs, terms)
    candidates = learn_candidates(inputs, inputs.max_candidates)
    if spec.focus:
        learned = _choose_entries(inputs, candidates, terms.forms)
    else:
        learned = [entry for entry in candidates.results() if entry not in terms.forms]
    entries = [*alphabet.entries, *learned[: inputs.budget - len(terms.forms)], *terms.forms]
    known = set(entries)
    return Vocabulary(
        entries=entries,
        fixed=len(alphabet.entries),
        merges=candidates.merges(np.array([entry in known for entry in candidates.results()], np.bool_)),
        terms=[form.text for form in terms.forms.values()],
        isolated=spellings_to_isolate(terms.forms.values(), spec),
        term_reasons=terms.reasons,
    )


def _choose_entries(inputs: TrainerInputs, candidates: Candidates, terms: Collection[str]) -> list[str]:
    """Return the learned entries to keep beside the terms, the most valuable first."""
    # 1. Add whole words of jargon to the candidates, and find where each entry matches.
    words, jargon = inputs.words, inputs.whole_word_bonuses()
    entries, spelled = _spell_candidates(inputs.alphabet, candidates, [*terms, *jargon])
    in_entries, in_words = find_matches(spelled, inputs.alphabet.symbols_of(words.counts))
    is_optional = np.array([entry not in terms for entry in entries]) & (in_entries.lengths > 1)
    bonuses = np.array([jargon.get(entry, 0.0) for entry in entries])

    # 2. Rank entries by what dropping them would lose. A rare word also stands in for unseen words, which
    #    cannot use an entry that only this word contains.
    frequencies, unseen = words.expected_frequencies(), words.unseen_frequencies()
    is_shared = (count_containing(in_words) > 1) | (in_entries.lengths == 1)

    def uses(kept: Mask) -> F64:
        return count_uses(in_words, frequencies, kept) + count_uses(in_words, unseen, kept & is_shared)

    def rank(kept: Mask, bonus_weight: float) -> I64:
        loss = uses(kept) * (count_replacements(in_entries, kept) - 1) + bonus_weight * bonuses
        rows = np.flatnonzero(kept & is_optional)
        return rows[np.argsort(-loss[rows], kind="stable")]

    # 3. Prune in rounds, since dropping an entry changes the uses of the others.
    sizes = np.geomspace(max(is_optional.sum(), 1), max(inputs.budget - len(terms), 1), _PRUNING_ROUNDS + 1)

    def choose(bonus_weight: float) -> Choice[Mask]:
        kept = np.ones(len(entries), np.bool_)
        for size in sizes[1:]:
            kept[rank(kept, bonus_weight)[round(size) :]] = False
        return Choice(kept, -float(uses(kept).sum()))

    kept = search_bonus_weight(choose, inputs.token_budget, inputs.spec.focus)
    return [entries[index] for index in rank(kept, 1.0).tolist()]


def _spell_candidates(
    alphabet: Alphabet, candidates: Candidates, whole_words: Sequence[str]
) -> tuple[list[str], tuple[I32, I64]]:
    """Return the candidates' entries and the whole words that the alphabet covers, with their symbols."""
    spelled = spell_merges(len(alphabet.entries), candidates.parts)
    entries, known = list(candidates.entries), set(candidates.entries)
    extra = dict.fromkeys((word for word in whole_words if word not in known), 1)
    symbols, offsets = (array.tolist() for array in alphabet.symbols_of(WordCounts.of(extra)))
    for word, start, end in zip(extra, offsets, offsets[1:], strict=False):
        if min(symbols[start:end]) >= 0:
            entries.append(word)
            spelled.append(symbols[start:end])
    return entries, flatten(spelled)
