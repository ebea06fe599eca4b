"""Focus: which words are jargon, and how many tokens may be spent on keeping them whole."""

from collections.abc import Callable
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from tokenizers import Tokenizer

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.native.kernels import I64
from wholeword.training.weighting.weights import WeightedWords

JARGON_PIECES = 3
JARGON_LETTERS = 4
LETTERS_WITHOUT_REFERENCE = 8
CANDIDATES_PER_ENTRY = 2

_MAX_JUDGED_WORDS = 400_000
_OTHER_FORMS = 0.25
"""Jargon with a capital or without its space matters too, but the forecast for so rare a form is poor."""
_STRONGEST_PULL, _HALVINGS = 192.0, 6

Kept = TypeVar("Kept")


class Choice(NamedTuple, Generic[Kept]):
    kept: Kept
    saved: float
    """The worth of the tokens that the kept entries save, give or take a constant."""


def with_focus(words: WeightedWords, reference: Tokenizer | None, spaced: bool) -> WeightedWords:
    """Mark the jargon: words without capitals that the reference shatters, or long ones if there is none.

    A word that only ever has a capital is left alone, because it may be someone's name.
    """
    rows = _widespread_words(words.counts, JARGON_LETTERS if reference else LETTERS_WITHOUT_REFERENCE)
    spellings = words.counts.take(rows).words()
    forms = [f" {spelling.lstrip()}".lower() for spelling in spellings]
    plain = [
        form for form, word in zip(forms, spellings, strict=True) if word == (form if spaced else form[1:])
    ]
    if reference:
        cuts = reference.encode_batch_fast(plain, add_special_tokens=False)
        plain = [form for form, cut in zip(plain, cuts, strict=True) if len(cut) >= JARGON_PIECES]
    jargon_forms, jargon = set(plain), np.zeros(len(words.counts))
    jargon[rows] = [
        0.0 if form not in jargon_forms else 1.0 if word == (form if spaced else form[1:]) else _OTHER_FORMS
        for form, word in zip(forms, spellings, strict=True)
    ]
    return replace(words, jargon=jargon)


def jargon_worth(words: WeightedWords, spell: Callable[[str], str]) -> dict[str, float]:
    """For the entry that would hold each word of jargon, how often the word is expected in new text."""
    if words.jargon is None:
        return {}
    rows = np.flatnonzero(words.jargon)
    worth = (words.worth() * words.jargon)[rows]
    return dict(zip(map(spell, words.counts.take(rows).words()), worth.tolist(), strict=True))


def token_allowance(focus: float, words: WeightedWords) -> float:
    """The tokens by which `focus` lets new text of the same size grow: 0.4% at 0.5, and 3.4% at 1."""
    return 0.034 * focus**3 * _expected_tokens(words)


def strongest_affordable(
    choose: Callable[[float], Choice[Kept]], allowance: float, focus: float = 1.0
) -> Kept:
    """The choice that pulls hardest towards jargon while it gives up no more than `allowance` in worth.

    `choose(pull)` values a whole occurrence of jargon at `pull` tokens. The pull has a limit too, 24 at a
    `focus` of 0.5, since a corpus with little jargon would otherwise spend the allowance on next to nothing.
    """
    least_saved, weak, strong = (best := choose(0.0)).saved - allowance, 0.0, _STRONGEST_PULL * focus**3
    if (strongest := choose(strong)).saved >= least_saved:
        return strongest.kept
    for _ in range(_HALVINGS):
        pull = (weak + strong) / 2 if weak else strong / 3
        choice = choose(pull)
        if choice.saved >= least_saved:
            best, weak = choice, pull
        else:
            strong = pull
    return best.kept


def _expected_tokens(words: WeightedWords) -> float:
    """About how many tokens new text of the same size will take: no fewer than its words."""
    return float((words.scale * words.counts.occurrences).sum())


def _widespread_words(counts: WordCounts, least: int) -> I64:
    rows = np.flatnonzero(counts.letters() >= least)
    return np.sort(rows[np.argsort(-counts.documents[rows], kind="stable")[:_MAX_JUDGED_WORDS]])
