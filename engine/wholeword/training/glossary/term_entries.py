"""This module gives each term an entry of its own, for the algorithms that need no merges to reach it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple
from unicodedata import category

from wholeword.corpus.counting.pre_tokenizer import split_words
from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import CONTINUATION, Alphabet
from wholeword.training.glossary.surface_forms import (
    BUDGET_FULL,
    UNCOVERED,
    TermForm,
    is_one_word,
    reasons_by_term,
    special_token_reason,
)
from wholeword.training.inputs import TrainerInputs


class TermEntries(NamedTuple):
    forms: dict[str, TermForm]
    """This maps each entry to its form, the most useful first."""
    reasons: dict[str, str]


def fit_term_entries(inputs: TrainerInputs) -> TermEntries:
    """Give entries to the most useful forms, as far as the term budget goes."""
    letters, entries = set(inputs.alphabet.entries), dict[str, TermForm]()

    def admit(form: TermForm) -> str | None:
        entry = inputs.alphabet.spell(form.text)
        if reason := special_token_reason(form, inputs.spec):
            return reason
        if inputs.spec.algorithm == "wordpiece" and entry.startswith(CONTINUATION):
            return f"In WordPiece an entry that starts with {CONTINUATION} continues a word."
        if entry not in letters:
            if len(entries) >= inputs.term_budget:
                return BUDGET_FULL
            entries[entry] = form
        return None

    return TermEntries(entries, reasons_by_term(inputs.forms, admit))


def fit_term_pieces(inputs: TrainerInputs) -> TermEntries:
    """Give entries to the most useful of the forms that a SentencePiece model can spell."""
    spellable, reasons = spellable_forms(inputs.forms, inputs.alphabet)
    terms = fit_term_entries(replace(inputs, forms=spellable))
    return TermEntries(terms.forms, reasons | terms.reasons)


def spellable_forms(forms: Sequence[TermForm], alphabet: Alphabet) -> tuple[list[TermForm], dict[str, str]]:
    letters = set(alphabet.entries)

    def refusal(form: TermForm) -> str | None:
        if "<0x" in form.text:
            return "It reads like one of SentencePiece's byte pieces, such as <0x41>."
        return None if letters.issuperset(alphabet.spell(form.text)) else UNCOVERED

    return [form for form in forms if not refusal(form)], reasons_by_term(forms, refusal)


def without_term_occurrences(inputs: TrainerInputs, terms: TermEntries) -> TrainerInputs:
    """Take the terms' occurrences out of the word counts, since the terms' entries will encode those."""
    covered: Counter[str] = Counter()
    for form in terms.forms.values():
        for word in split_words(form.text, inputs.spec.split_pattern) if form.occurrences else ():
            covered[word] += form.occurrences
    return replace(inputs, words=inputs.words.without(WordCounts.of(covered))) if terms.forms else inputs


def spellings_to_isolate(
    forms: Collection[TermForm], spec: ResolvedSpec, also: Collection[str] = ()
) -> list[str]:
    """Return the spellings that the pre-tokenizer must find before it applies the split pattern.

    A form without its space would be found after a space too, so the form with the space goes with it.
    """
    needed = {*also, *(form.text for form in forms if _needs_isolating(form, spec))}
    if needed:
        # A split that keeps `IL-6` together comes too late once `IL` has been split off.
        needed |= {form.text for form in forms if _has_several_words(form.text)}
    return [form.text for form in forms if form.text in needed or form.text.removeprefix(" ") in needed]


def _needs_isolating(form: TermForm, spec: ResolvedSpec) -> bool:
    """Tell whether the split pattern alone might split the form, or leave it joined to its neighbours."""
    pattern = spec.split_pattern
    # A sign such as `§` joins the punctuation around it, and under gpt4 so does a word without its space.
    is_sign = keeps_spaces(pattern) and not any(map(str.isalnum, form.text))
    joins_punctuation = is_sign or (pattern == "gpt4" and form.text[0] != " ")
    return form.touches_letters or joins_punctuation or not is_one_word(form, pattern)


def _has_several_words(spelling: str) -> bool:
    """Count words as term matching does: a run of letters, marks and digits, or any other character."""
    bare = spelling.removeprefix(" ")
    return len(bare) > 1 and not bare.isalnum() and any(category(it)[0] not in "LMN" for it in bare)
