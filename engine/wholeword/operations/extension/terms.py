"""This module turns terms into the words that the base's model sees. Only a phrase can span two of those."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice

import numpy as np

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.growing import JOIN_BONUS, Addition, lowest_score
from wholeword.operations.bases.segments import BARRIER, segment
from wholeword.operations.extension.base import Base
from wholeword.operations.extension.inputs import ExtensionInputs
from wholeword.operations.extension.phrase_split import PhraseSplit, can_have_phrases
from wholeword.operations.extension.reserved import RESERVED
from wholeword.training.glossary.surface_forms import TermForm, forms_by_word, reasons_by_term

BUDGET_FULL = (
    "More frequent terms filled the glossary's share of `new_tokens`. Raise it, or `glossary_share`."
)

_SEVERAL_WORDS = (
    "The base's split cuts it into several words, and each word is kept whole instead. For a single token, "
    "{fix}."
)
_NEEDS_PHRASES = _SEVERAL_WORDS.format(fix="set `phrases`")
_NEEDS_MORE_PHRASES = _SEVERAL_WORDS.format(fix="raise `phrases` or `new_tokens`, which other terms used up")
_CANNOT_JOIN = _SEVERAL_WORDS.format(fix="train a new tokenizer")
_NO_WORD = "The base's normaliser removes it, or it is one of the base's added tokens."
_BLOCKED = "It, or a part that leads to it, is spelled like an entry that the base never uses there."


def term_words(
    base: Base, forms: Sequence[TermForm], split: PhraseSplit | None, phrase_budget: int
) -> tuple[list[TermForm], dict[str, str]]:
    """Return a form for each word in the terms, and a reason for each term that is not exactly one word.

    If `split` can make one word of a term, the whole term follows its words as one more form.
    """
    if base.adds_prefix:
        forms = [form for form in forms if not form.is_unlikely]
    elif base.space:
        # Unlikely forms get what is left of the budget, and no term is reported as lost for their sake.
        forms = [form._replace(is_given=False) if form.is_unlikely else form for form in forms]
    at_every_space = bool(split and not split.steps)
    words = {
        form: [part for word in found for part in _parts(word, base.space, at_every_space)]
        for form, found in zip(forms, base.words_of([form.text for form in forms]), strict=True)
    }
    several = {form.text: "".join(found) for form, found in words.items() if len(found) > 1}
    joinable, phrases = split.joinable(several) if split else (), set[str]()
    is_possible = several and not split and can_have_phrases(base.tokenizer)

    def admit(form: TermForm) -> str | None:
        if len(words[form]) < 2:
            return None if words[form] else _NO_WORD
        if form.text not in joinable:
            return _NEEDS_PHRASES if is_possible else _CANNOT_JOIN
        # The words are joined from the left, and each step is an entry.
        needed = set(islice(accumulate(words[form]), 1, None)) - phrases
        if len(phrases) + len(needed) > phrase_budget:
            return _NEEDS_MORE_PHRASES
        phrases.update(needed)
        words[form].append(several[form.text])
        return None

    reasons = reasons_by_term(forms, admit)
    return forms_by_word(words), reasons


def terms_still_split(extended: LoadedTokenizer, forms: Sequence[TermForm]) -> dict[str, str]:
    """Give a reason for each term that the finished tokenizer splits, whatever was planned for it."""
    lengths = dict(zip(forms, np.diff(segment(extended, [form.text for form in forms]).offsets), strict=True))
    return reasons_by_term(forms, lambda form: None if lengths[form] == 1 else _BLOCKED)


def _parts(word: str, space: str, at_every_space: bool) -> list[str]:
    """Split a form that lacks its space, or `heart failure` would also match in `sweetheart failure`.

    With phrases every form is split, so that joining its words counts against their budget.
    """
    if not space or (word.startswith(space) and not at_every_space):
        return [word]
    return [part for part in re.split(f"(?={re.escape(space)})", word) if part]


def term_entries(inputs: ExtensionInputs) -> tuple[list[Addition], dict[str, str]]:
    """Give each word one entry, as WordPiece and Unigram allow. Also return why terms were left out."""
    layout, forms, additions = inputs.tokenizer.layout, inputs.forms, dict[str, Addition]()
    scores = dict(zip(forms, _scores(inputs.tokenizer, forms), strict=True))

    def admit(form: TermForm) -> str | None:
        if form.text in layout.vocab or form.text in additions:
            return None
        if len(form.text) > layout.model.get("max_input_chars_per_word", len(form.text)):
            return "It is longer than the base's max_input_chars_per_word."
        if form.text in inputs.reserved.entries:
            return RESERVED
        if len(additions) >= inputs.term_budget:
            return BUDGET_FULL
        additions[form.text] = Addition(form.text, score=scores[form], is_term=True)
        return None

    reasons = reasons_by_term(forms, admit)
    return list(additions.values()), reasons


def _scores(tokenizer: LoadedTokenizer, forms: Sequence[TermForm]) -> Iterator[float]:
    segments, lowest = segment(tokenizer, [form.text for form in forms]), lowest_score(tokenizer)
    for row in range(len(forms)):
        ids = segments.ids[segments.offsets[row] : segments.offsets[row + 1]].tolist()
        if tokenizer.layout.kind != "Unigram" or BARRIER in ids:
            yield lowest
        else:
            total = sum(tokenizer.layout.model["vocab"][index][1] for index in ids)
            yield max(lowest, total + JOIN_BONUS * (len(ids) - 1))
