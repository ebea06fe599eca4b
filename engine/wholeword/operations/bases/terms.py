"""This module turns a glossary's forms into the words that a base's model sees. No entry can span two."""

from collections.abc import Sequence

from wholeword.operations.bases.split import BaseSplit
from wholeword.training.glossary.surface_forms import TermForm, forms_by_word, reasons_by_term

_SEVERAL_WORDS = (
    "The base's split cuts it into several words, and that split stays. Each word is kept whole instead. "
    "For a single token, train a tokenizer without `like`."
)
_NO_WORD = "The base's normaliser removes it, or it is one of the base's added tokens."


def forms_as_words(split: BaseSplit, forms: Sequence[TermForm]) -> tuple[list[TermForm], dict[str, str]]:
    """Return a form for each word of the terms, and a reason for each term that is not exactly one word."""
    if split.adds_space:
        # Such a base starts a text with a space, so a form without one is needed only where it was seen.
        forms = [it for it in forms if not it.is_unlikely]
    found = dict(zip(forms, split.words_of([form.text for form in forms]), strict=True))
    for form, words in found.items():
        if words and split.adds_space and not form.text.startswith(" "):
            # Such a form stands inside a line, where the base adds no space.
            words[:1] = filter(None, [words[0].removeprefix(" ")])

    def refusal(form: TermForm) -> str | None:
        return None if len(found[form]) == 1 else _SEVERAL_WORDS if found[form] else _NO_WORD

    return forms_by_word(found), reasons_by_term(forms, refusal)
