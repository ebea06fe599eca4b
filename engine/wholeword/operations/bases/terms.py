"""This module turns a glossary's forms into the words that a base's model sees. No entry can span two."""

from collections.abc import Sequence

from wholeword.operations.bases.split import BaseSplit
from wholeword.training.glossary.surface_forms import TermForm, reasons_by_term

_SEVERAL_WORDS = (
    "The base's split cuts it into several words, and that split stays. Each word is kept whole instead. "
    "For a single token, train a tokenizer without `like`."
)
_NO_WORD = "The base's normaliser removes it, or it is one of the base's added tokens."


def forms_as_words(split: BaseSplit, forms: Sequence[TermForm]) -> tuple[list[TermForm], dict[str, str]]:
    """Return a form for each word of the terms, and a reason for each term that is not exactly one word."""
    if split.adds_space:
        # Such a base starts a text with a space, so a form without one is needed only where it was seen.
        forms = [it for it in forms if it.text.startswith(" ") or it.occurrences or it.touches_letters]
    found = dict(zip(forms, split.words_of([form.text for form in forms]), strict=True))
    by_word: dict[str, TermForm] = {}
    for form, words in found.items():
        if words and split.adds_space and not form.text.startswith(" "):
            words[:1] = words[0].split(maxsplit=0)
        for word in words:
            known = by_word.get(word) or TermForm(word, (), 0, False, False)
            by_word[word] = TermForm(
                word,
                tuple(dict.fromkeys([*known.terms, *form.terms])),
                known.occurrences + form.occurrences,
                known.is_given or form.is_given,
                known.touches_letters or form.touches_letters,
            )

    def refusal(form: TermForm) -> str | None:
        return None if len(found[form]) == 1 else _SEVERAL_WORDS if found[form] else _NO_WORD

    return list(by_word.values()), reasons_by_term(forms, refusal)
