"""Terms as entries of their own, for the algorithms that can look a whole word up: bpe and wordpiece."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from unicodedata import category

from wholeword.corpus.counting.split_patterns import keeps_spaces
from wholeword.spec import ResolvedSpec
from wholeword.training.alphabets import CONTINUATION, Alphabet
from wholeword.training.glossary.surface_forms import (
    NO_ROOM,
    TermForm,
    fit_forms,
    is_one_word,
    special_token_reason,
)


class TermEntries(NamedTuple):
    forms: dict[str, TermForm]
    """By entry, the most useful first."""
    reasons: dict[str, str]


def fit_term_entries(
    forms: Sequence[TermForm], alphabet: Alphabet, spec: ResolvedSpec, room: int
) -> TermEntries:
    """`room` is what the special tokens and the alphabet leave."""
    share, letters = min(room, int(spec.glossary_share * spec.vocab_size)), set(alphabet.entries)
    entries: dict[str, TermForm] = {}

    def admit(form: TermForm) -> str | None:
        entry = alphabet.spell(form.text)
        if reason := special_token_reason(form, spec):
            return reason
        if spec.algorithm == "wordpiece" and entry.startswith(CONTINUATION):
            return f"In WordPiece an entry that starts with {CONTINUATION} continues a word."
        if entry not in letters:
            if len(entries) >= share:
                return NO_ROOM
            entries[entry] = form
        return None

    return TermEntries(entries, fit_forms(forms, admit)[1])


def spellings_to_isolate(
    forms: Collection[TermForm], spec: ResolvedSpec, also: Collection[str] = ()
) -> list[str]:
    """A form without its space would be found after one too, so the form with the space must go with it."""
    needed = {*also, *(form.text for form in forms if needs_isolating(form, spec))}
    if needed:
        # A split that keeps `IL-6` together comes too late once `IL` has been cut out of it.
        needed |= {form.text for form in forms if _has_several_words(form.text)}
    return [form.text for form in forms if form.text in needed or form.text.removeprefix(" ") in needed]


def needs_isolating(form: TermForm, spec: ResolvedSpec) -> bool:
    """Whether the split pattern alone might cut the form, or leave it joined to its neighbours."""
    pattern = spec.split_pattern
    # A sign such as `§` joins the punctuation around it, and under gpt4 so does a word without its space.
    is_sign = keeps_spaces(pattern) and not any(map(str.isalnum, form.text))
    joins_punctuation = is_sign or (pattern == "gpt4" and form.text[0] != " ")
    return form.touches_letters or joins_punctuation or not is_one_word(form, pattern)


def _has_several_words(spelling: str) -> bool:
    """As terms are matched: a word is a run of letters, marks and digits, or any other character."""
    bare = spelling.removeprefix(" ")
    return len(bare) > 1 and not bare.isalnum() and any(category(it)[0] not in "LMN" for it in bare)
