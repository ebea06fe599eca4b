"""This module trains BPE. It keeps the first merges, or under focus the best ones of a longer list."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from wholeword.corpus.counting.pre_tokenizer import padded
from wholeword.native.kernels import F64
from wholeword.training.byte_level import read_bytes
from wholeword.training.glossary.surface_forms import TermForm, is_one_word, special_token_reason
from wholeword.training.glossary.term_entries import (
    fit_term_entries,
    spellings_to_isolate,
    without_term_occurrences,
)
from wholeword.training.glossary.term_merges import append_term_merges
from wholeword.training.glossary.unspaced import is_unspaced
from wholeword.training.inputs import TrainerInputs
from wholeword.training.merges.candidates import Candidates, learn_candidates
from wholeword.training.merges.choice import MergeValues, Selection, choose_entries, tokens_saved
from wholeword.training.vocabulary import MergeList, Vocabulary
from wholeword.training.weighting.focus import Choice, jargon_bonuses, search_bonus_weight
from wholeword.training.weighting.weights import WeightedWords, fixed_point_unit, to_fixed_point


def train_byte_bpe(inputs: TrainerInputs) -> Vocabulary:
    """Train byte-level BPE. A term gets one entry, which `ignore_merges` finds, so no other word changes."""
    spec, alphabet = inputs.spec, inputs.alphabet
    # 1. Give the terms their entries. Those cost tokens too, so the more there are, the less jargon gets.
    terms = fit_term_entries(inputs)
    left_for_jargon = (1 - len(terms.forms) / max(inputs.budget, 1)) ** 3
    inputs = replace(inputs, token_budget=inputs.token_budget * left_for_jargon)

    # 2. Learn merges, and choose among them. A phrase can only take in a term that merges lead to.
    if not spec.phrases:
        inputs = without_term_occurrences(inputs, terms)
    merges, learned = _choose_merges(inputs, learn_candidates(inputs, inputs.max_candidates), terms.forms)
    unmerged = [form.text for entry, form in terms.forms.items() if entry not in learned]
    return Vocabulary(
        entries=[*alphabet.entries, *learned, *map(alphabet.spell, unmerged)],
        fixed=len(alphabet.entries),
        merges=merges,
        terms=unmerged,
        # A run of words is not looked up, so among phrases a term needs merges or must be isolated.
        isolated=spellings_to_isolate(terms.forms.values(), spec, also=unmerged if spec.phrases else ()),
        term_reasons=terms.reasons,
    )


def train_character_bpe(inputs: TrainerInputs) -> Vocabulary:
    """Train BPE over characters. It cannot look a word up, so each term gets merges that lead to it."""
    spec, alphabet, forms = inputs.spec, inputs.alphabet, inputs.forms

    def refusal(form: TermForm) -> str | None:
        if reason := special_token_reason(form, spec):
            return reason
        if spec.algorithm == "char-bpe" and not is_one_word(form, spec.split_pattern):
            return "char-bpe ends a word at every space and punctuation mark. Use bpe or wordpiece."
        return None

    candidates, reasons = learn_candidates(inputs, inputs.max_candidates), dict[str, str]()
    if forms:
        candidates, reasons = append_term_merges(candidates, forms, alphabet, inputs.term_budget, refusal)
    merges, learned = _choose_merges(inputs, candidates, ())
    entries = [*alphabet.entries, *learned]
    # A term's entry ends a word, so in a script without spaces the pre-tokenizer must end one there.
    known = set(entries)
    isolated = [it.text for it in forms if is_unspaced(it.text) and alphabet.spell(it.text) in known]
    return Vocabulary(entries, len(alphabet.entries), merges, isolated=isolated, term_reasons=reasons)


def _choose_merges(
    inputs: TrainerInputs, candidates: Candidates, term_entries: Collection[str]
) -> tuple[MergeList, dict[str, None]]:
    """Return the merges to keep, and the learned entries in order. Some may be words that are looked up."""
    spec, results, budget = inputs.spec, candidates.results(), inputs.budget - len(term_entries)
    if len(results) <= budget:
        return candidates.merges(), dict.fromkeys(results)
    jargon = jargon_bonuses(inputs.words, inputs.alphabet.spell)
    merge_values = MergeValues(
        parts=candidates.parts - len(inputs.alphabet.entries),
        values=candidates.values(spec.focus),
        costs=np.array([entry not in term_entries for entry in results], np.float64),
        bonuses=np.array([jargon.get(entry, 0.0) for entry in results]),
        word_frequencies=_word_frequencies(inputs.words, results)
        if spec.word_entries
        else np.zeros(len(results)),
    )
    lengths = np.array([len(entry) for entry in results], np.float64)

    def choose(bonus_weight: float) -> Choice[Selection]:
        chosen = choose_entries(merge_values._replace(bonuses=bonus_weight * merge_values.bonuses), budget)
        if not spec.word_entries:
            return Choice(chosen, float(candidates.savings[chosen.merges].sum()))
        return Choice(chosen, tokens_saved(chosen, merge_values, lengths))

    chosen = search_bonus_weight(choose, inputs.token_budget, spec.focus) if jargon else choose(0.0).kept
    learned = np.flatnonzero(chosen.merges | chosen.words).tolist()
    return candidates.merges(chosen.merges), dict.fromkeys(results[index] for index in learned)


def _word_frequencies(words: WeightedWords, results: Sequence[str]) -> F64:
    """Return each result's expected frequency as a whole word.

    It is rounded as in the merge loop, so that a merge which only a looked-up word uses is left with nothing.
    """
    spelled = [read_bytes(entry) for entry in results]
    offsets = np.cumsum([0, *map(len, spelled)])
    rows = words.counts.row_finder()(padded(b"".join(spelled)), np.stack([offsets[:-1], offsets[1:]], axis=1))
    unit = fixed_point_unit(words.weights())
    return np.where(rows >= 0, to_fixed_point(words.expected_frequencies(), unit)[rows] / unit, 0.0)
