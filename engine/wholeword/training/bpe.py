"""BPE over any alphabet: the textbook's first merges, or under focus the best of a longer list."""

from collections.abc import Collection, Sequence

import numpy as np

from wholeword.kernels import F64, Mask
from wholeword.progress import Progress
from wholeword.spec import Spec
from wholeword.training.alphabets import Alphabet
from wholeword.training.candidates import Candidates, learn_candidates
from wholeword.training.focus import (
    CANDIDATES_PER_ENTRY,
    Choice,
    expected_tokens,
    jargon_worth,
    strongest_affordable,
    token_allowance,
)
from wholeword.training.merge_choice import choose_merges
from wholeword.training.term_entries import fit_term_entries, needs_isolating
from wholeword.training.term_merges import append_term_merges
from wholeword.training.terms import TermForm, words_within
from wholeword.training.vocabulary import Vocabulary
from wholeword.training.weighting import WeightedWords


def train_byte_bpe(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: Spec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    """Terms get one entry each, which `ignore_merges` finds, and so leave all other words alone."""
    terms = fit_term_entries(forms, alphabet, spec, room)
    allowance = token_allowance(spec.focus) * expected_tokens(words)
    # A phrase can only take in a word that merges lead to.
    if terms.forms and not spec.phrases:
        words = words.without(words_within(terms.forms.values(), spec.split_pattern or "wholeword"))
    candidates = learn_candidates(alphabet, words, _how_many(room, spec), spec, progress)
    kept = None
    if spec.focus or terms.forms:
        values = _values(candidates, spec)
        kept = _choose(candidates, values, jargon_worth(words, alphabet.spell), terms.forms, room, allowance)
    merges = candidates.merges(kept)
    merged = dict.fromkeys(merge.result for merge in merges)
    own = {entry: form for entry, form in terms.forms.items() if entry not in merged}
    return Vocabulary(
        entries=[*alphabet.entries, *merged, *own],
        fixed=len(alphabet.entries),
        merges=merges,
        terms=[form.text for form in own.values()],
        isolated=[
            form.text
            for entry, form in terms.forms.items()
            if needs_isolating(form, spec) or (spec.phrases and entry in own)
        ],
        term_reasons=terms.reasons,
    )


def train_character_bpe(
    alphabet: Alphabet,
    words: WeightedWords,
    forms: Sequence[TermForm],
    spec: Spec,
    room: int,
    progress: Progress,
) -> Vocabulary:
    candidates = learn_candidates(alphabet, words, _how_many(room, spec), spec, progress)
    kept, reasons = None, {}
    if spec.focus or forms:
        candidates, required, _, reasons = append_term_merges(candidates, forms, alphabet, spec, room)
        values = np.where(required, np.inf, _values(candidates, spec))
        allowance = token_allowance(spec.focus) * expected_tokens(words)
        kept = _choose(candidates, values, jargon_worth(words, alphabet.spell), (), room, allowance)
    merges = candidates.merges(kept)
    entries = [*alphabet.entries, *(merge.result for merge in merges)]
    return Vocabulary(entries, len(alphabet.entries), merges, term_reasons=reasons)


def _how_many(room: int, spec: Spec) -> int:
    return room * CANDIDATES_PER_ENTRY if spec.focus else room


def _values(candidates: Candidates, spec: Spec) -> F64:
    """Without focus the order of learning decides, as in the textbook."""
    return candidates.worth if spec.focus else np.arange(len(candidates), 0, -1, dtype=np.float64)


def _choose(
    candidates: Candidates,
    values: F64,
    jargon: dict[str, float],
    term_entries: Collection[str],
    room: int,
    allowance: float,
) -> Mask:
    results = candidates.results()
    costs = np.array([entry not in term_entries for entry in results], np.float64)
    whole = np.array([jargon.get(entry, 0.0) for entry in results])
    letters = len(candidates.entries) - len(results)

    def choose(pull: float) -> Choice:
        kept = choose_merges(
            candidates.parts, letters, values + pull * whole, costs, room - len(term_entries)
        )
        return Choice(kept, float(candidates.worth[kept].sum()))

    return strongest_affordable(choose, allowance) if jargon else choose(0.0).kept
