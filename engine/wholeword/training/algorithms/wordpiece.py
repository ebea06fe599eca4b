"""WordPiece: the textbook's merges, or under focus the entries that longest match makes best use of.

The encoder never looks at merges, so an entry that only led to another can go, and a whole word can come in.
"""

from collections.abc import Collection, Sequence

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import F64, I32, I64, Mask
from wholeword.progress import Progress
from wholeword.spec import ResolvedSpec
from wholeword.training.algorithms.longest_match import (
    count_holders,
    count_replacements,
    count_uses,
    end_to_end,
    find_matches,
    spell_merges,
)
from wholeword.training.alphabets import Alphabet
from wholeword.training.glossary.surface_forms import TermForm, words_within
from wholeword.training.glossary.term_entries import fit_term_entries, spellings_to_isolate
from wholeword.training.merges.candidates import Candidates, learn_candidates
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting.focus import (
    CANDIDATES_PER_ENTRY,
    Choice,
    jargon_worth,
    strongest_affordable,
    token_allowance,
)
from wholeword.training.weighting.weights import WeightedWords

_ROUNDS = 8


def train_wordpiece(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: ResolvedSpec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    terms = fit_term_entries(forms, alphabet, spec, room)
    allowance = token_allowance(spec.focus, words)
    if terms.forms:
        words = words.without(words_within(terms.forms.values(), spec.split_pattern))
    limit = room * CANDIDATES_PER_ENTRY if spec.focus else room
    candidates = learn_candidates(alphabet, words, limit, spec, progress)
    if spec.focus:
        learned = _choose_entries(alphabet, candidates, words, terms.forms, spec, room, allowance)
    else:
        learned = [entry for entry in candidates.results() if entry not in terms.forms]
    entries = [*alphabet.entries, *learned[: room - len(terms.forms)], *terms.forms]
    known = set(entries)
    return Vocabulary(
        entries=entries,
        fixed=len(alphabet.entries),
        merges=candidates.merges(np.array([entry in known for entry in candidates.results()], np.bool_)),
        terms=[form.text for form in terms.forms.values()],
        isolated=spellings_to_isolate(terms.forms.values(), spec),
        term_reasons=terms.reasons,
    )


def _choose_entries(
    alphabet: Alphabet,
    candidates: Candidates,
    words: WeightedWords,
    terms: Collection[str],
    spec: ResolvedSpec,
    room: int,
    allowance: float,
) -> list[str]:
    """The learned entries to keep beside the terms, the most valuable first."""
    frequent = words.take(np.flatnonzero(words.counts.occurrences >= spec.min_frequency))
    jargon = jargon_worth(frequent, alphabet.spell)
    whole_words = [*terms, *(word for word in jargon if len(word) <= spec.max_token_length)]
    entries, spelled = _spell_candidates(alphabet, candidates, whole_words)
    in_entries, in_words = find_matches(spelled, alphabet.symbols_of(words.counts))
    is_free = np.array([entry not in terms for entry in entries]) & (in_entries.lengths > 1)
    whole, worth = np.array([jargon.get(entry, 0.0) for entry in entries]), words.worth()
    # A rare word stands in for words not yet seen, which cannot use the entries that it alone gave rise to.
    novelty, is_shared = words.novelty(), (count_holders(in_words) > 1) | (in_entries.lengths == 1)

    def uses(kept: Mask) -> F64:
        return count_uses(in_words, worth, kept) + count_uses(in_words, novelty, kept & is_shared)

    def rank(kept: Mask, pull: float) -> I64:
        """The kept entries that could be dropped, by what that would lose."""
        loss = uses(kept) * (count_replacements(in_entries, kept) - 1) + pull * whole
        rows = np.flatnonzero(kept & is_free)
        return rows[np.argsort(-loss[rows], kind="stable")]

    def choose(pull: float) -> Choice[Mask]:
        kept = np.ones(len(entries), np.bool_)
        for size in np.geomspace(max(is_free.sum(), 1), max(room - len(terms), 1), _ROUNDS + 1)[1:]:
            kept[rank(kept, pull)[round(size) :]] = False
        return Choice(kept, -float(uses(kept).sum()))

    return [
        entries[index] for index in rank(strongest_affordable(choose, allowance, spec.focus), 1.0).tolist()
    ]


def _spell_candidates(
    alphabet: Alphabet, candidates: Candidates, whole_words: Sequence[str]
) -> tuple[list[str], tuple[I32, I64]]:
    """The alphabet, the merges' results and those whole words that the alphabet covers, and their symbols."""
    spelled = spell_merges(len(alphabet.entries), candidates.parts)
    entries, known = list(candidates.entries), set(candidates.entries)
    extra = dict.fromkeys((word for word in whole_words if word not in known), 1)
    symbols, offsets = (array.tolist() for array in alphabet.symbols_of(WordCounts.of(extra)))
    for word, start, end in zip(extra, offsets, offsets[1:], strict=False):
        if min(symbols[start:end]) >= 0:
            entries.append(word)
            spelled.append(symbols[start:end])
    return entries, end_to_end(spelled)
