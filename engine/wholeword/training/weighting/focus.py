"""This module implements focus. It decides which words are jargon, and what keeping them whole may cost."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from tokenizers import Tokenizer

from wholeword.native.kernels import F64
from wholeword.training.weighting.weights import WeightedWords

_MIN_JARGON_PIECES = 3
_MIN_JARGON_LETTERS, _MIN_LETTERS_WITHOUT_REFERENCE = 4, 8
_MAX_JUDGED_WORDS = 400_000
_BATCH_WORDS, _JUDGED_CHARACTERS = 5000, 200
_OTHER_FORMS = 0.25
"""Jargon with a capital or without its space matters too, but so rare a form is hard to predict."""
_COMPOUND_LETTERS = 11
_GERMAN_BUDGET = 0.6
"""New German text is full of new compounds. They need pieces that focus gives up, which forecasts miss."""
_MAX_BONUS_WEIGHT, _SEARCH_STEPS = 192.0, 6

Kept = TypeVar("Kept")


class Choice(NamedTuple, Generic[Kept]):
    kept: Kept
    saved: float
    """The kept entries are expected to save this many tokens, give or take a constant."""


class German(NamedTuple):
    nouns: Collection[str]
    """These case-folded words have a capital because they are nouns."""
    share: F64
    """This share of each word's occurrences is in German documents."""


def mark_jargon(
    words: WeightedWords, reference: Tokenizer | None, spaced: bool, german: German | None = None
) -> WeightedWords:
    """Mark as jargon the words that the reference fragments, or long ones if there is none.

    A word that only ever has a capital may be someone's name, so it is left alone unless it is a German noun.
    """
    counts, nouns = words.counts, german.nouns if german else ()
    min_letters = _MIN_JARGON_LETTERS if reference else _MIN_LETTERS_WITHOUT_REFERENCE
    rows = np.flatnonzero(counts.letters() >= min_letters)
    rows = np.sort(rows[np.argsort(-counts.documents[rows], kind="stable")[:_MAX_JUDGED_WORDS]])
    spellings = counts.take(rows).words()
    forms = [f" {_plain_form(spelling.lstrip(), nouns)}" for spelling in spellings]
    is_plain = [word == (form if spaced else form[1:]) for form, word in zip(forms, spellings, strict=True)]
    # In this order, the reference finds most of a word's pieces in the processor's cache.
    plain = sorted(compress(forms, is_plain))
    if reference:
        plain = list(compress(plain, map(_is_fragmented, plain, _count_pieces(plain, reference))))
    jargon_forms, jargon = set(plain), np.zeros(len(counts))
    jargon[rows] = np.where(is_plain, 1.0, _OTHER_FORMS) * [form in jargon_forms for form in forms]
    if not german:
        return replace(words, jargon=jargon)
    # German terms are nouns. Other rare words are mostly inflected forms of everyday verbs and adjectives.
    others = rows[np.array([not form[1].isupper() for form in forms], bool)]
    jargon[others] *= 1 - (1 - _OTHER_FORMS) * german.share[others]
    share = np.average(german.share, weights=words.scale * counts.occurrences)
    return replace(words, jargon=jargon, budget_share=round(1 - (1 - _GERMAN_BUDGET) * float(share), 3))


def _count_pieces(words: Sequence[str], reference: Tokenizer) -> Iterator[int]:
    """Encode a little text at a time, since the library holds a hundred bytes for each token."""
    for first in range(0, len(words), _BATCH_WORDS):
        starts = [word[:_JUDGED_CHARACTERS] for word in words[first : first + _BATCH_WORDS]]
        yield from map(len, reference.encode_batch_fast(starts, add_special_tokens=False))


def _plain_form(word: str, nouns: Collection[str]) -> str:
    return word.capitalize() if nouns and word[0].isupper() and word.casefold() in nouns else word.lower()


def _is_fragmented(form: str, pieces: int) -> bool:
    """A long noun in two pieces is a compound of two everyday words, and German makes its terms so."""
    is_compound = form[1].isupper() and len(form) > _COMPOUND_LETTERS
    return pieces >= (2 if is_compound else _MIN_JARGON_PIECES)


def jargon_bonuses(words: WeightedWords, spell: Callable[[str], str]) -> dict[str, float]:
    """Map the entry that would hold each word of jargon to its bonus, the word's expected frequency."""
    if words.jargon is None:
        return {}
    rows = np.flatnonzero(words.jargon)
    bonuses = (words.expected_frequencies() * words.jargon)[rows]
    return dict(zip(map(spell, words.counts.take(rows).words()), bonuses.tolist(), strict=True))


def focus_token_budget(focus: float, words: WeightedWords) -> float:
    """Return the tokens that `focus` may add to text of this size: 0.4% of its words at 0.5, 3.4% at 1."""
    return 0.034 * focus**3 * float((words.scale * words.counts.occurrences).sum()) * words.budget_share


def search_bonus_weight(choose: Callable[[float], Choice[Kept]], token_budget: float, focus: float) -> Kept:
    """Return the choice that favours jargon most while it costs no more than `token_budget` tokens.

    `choose(bonus_weight)` values a whole occurrence of jargon at that many tokens. The weight has a limit, 24
    at a `focus` of 0.5, since a corpus with little jargon would otherwise spend the budget on almost nothing.
    """
    best, low, high = choose(0.0), 0.0, _MAX_BONUS_WEIGHT * focus**3
    min_saved = best.saved - token_budget
    if (strongest := choose(high)).saved >= min_saved:
        return strongest.kept
    for _ in range(_SEARCH_STEPS):
        bonus_weight = (low + high) / 2 if low else high / 3
        choice = choose(bonus_weight)
        if choice.saved >= min_saved:
            best, low = choice, bonus_weight
        else:
            high = bonus_weight
    return best.kept
