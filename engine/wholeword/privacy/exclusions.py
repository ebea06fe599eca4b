"""This module says which texts the user's `exclude` list rules out."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.privacy.patterns import LETTERS

LONG_TEXT = 6
"""No entry may contain a text of this many characters. A shorter one is part of too many ordinary words."""


def fold(text: str) -> str:
    """Return one form for all the spellings that a normaliser or a change of case could give."""
    return text.strip().lower() if text.isascii() else unicodedata.normalize("NFKC", text).strip().casefold()


def is_long(text: str) -> bool:
    """Count letters without their accents, and each part of a Korean syllable."""
    return sum(not unicodedata.combining(it) for it in unicodedata.normalize("NFD", text)) >= LONG_TEXT


class Exclusions:
    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = frozenset(filter(None, map(fold, texts)))
        self._long = frozenset(filter(is_long, self.texts))
        self._shortest = min(map(len, self._long), default=0)
        self._lengths: dict[str, set[int]] = {}
        """This gives the lengths of the long texts by their first characters."""
        for text in self._long:
            self._lengths.setdefault(text[: self._shortest], set()).add(len(text))

    def __len__(self) -> int:
        return len(self.texts)

    def allowed(self, counts: WordCounts) -> WordCounts:
        """Leave out the words that contain an excluded text. Cutting finds it only as whole words."""
        if not self.texts:
            return counts
        return counts.take(np.flatnonzero([not self.bars(word) for word in counts.words()]))

    def bars(self, text: str) -> bool:
        """Say whether the text is an excluded one, has one among its words, or contains a long one."""
        text = fold(text)
        if text in self.texts or not self.texts.isdisjoint(LETTERS.findall(text)):
            return True
        return any(
            text[start : start + length] in self._long
            for start in range(len(text) - self._shortest + 1 if self._long else 0)
            for length in self._lengths.get(text[start : start + self._shortest], ())
        )
