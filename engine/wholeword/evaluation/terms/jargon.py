"""Jargon: the plain words of a text that a general tokenizer shatters."""

from collections.abc import Sequence

import numpy as np

from wholeword.corpus.characters import LETTER, LOWERCASE, MARK, NUMBER, character_classes
from wholeword.evaluation.measured_tokenizer import Candidate
from wholeword.evaluation.terms.segmentations import TermSet
from wholeword.evaluation.text.encoding import encode_ids
from wholeword.evaluation.text.sample_text import Occurrences, Text
from wholeword.evaluation.text.spans import bounds, code_points
from wholeword.native.kernels import I64, Mask

SHORTEST_JARGON = 4
SHATTERED = 3
"""The pieces from which a word is jargon."""
LONG_WORD = 11
"""With no general tokenizer to ask, the letters from which a word is jargon."""


class Judge:
    """How many pieces a general tokenizer makes of a word after a space. Without one, length stands in."""

    def __init__(self, candidate: Candidate | None) -> None:
        self.candidate = candidate
        self._known: dict[str, int] = {}

    @property
    def rule(self) -> str:
        if self.candidate is None:
            return f"Words of {LONG_WORD} letters or more with no capital, after a space."
        return (
            f"Words of {SHORTEST_JARGON} letters or more with no capital, after a space, that "
            f"{self.candidate.name} cuts into {SHATTERED} pieces or more."
        )

    def pieces(self, words: Sequence[str]) -> I64:
        if self.candidate is None:
            return np.array([sum(map(_guess_pieces, each.split())) for each in words], np.int64)
        self._known |= dict.fromkeys(filter(self.candidate.has_word, words), 1)
        new = [word for word in words if word not in self._known]
        lengths = map(len, encode_ids(self.candidate.loaded, self.candidate.after_spaces(new)))
        self._known.update(zip(new, lengths, strict=True))
        return np.array([self._known[word] for word in words], np.int64)

    def unspaced_pieces(self, terms: Sequence[str]) -> list[int]:
        """Without the space that some tokenizers put first: in running text no space stands there."""
        candidate = self.candidate
        if candidate is None:
            return [2] * len(terms)
        return [
            sum(bool(candidate.bare(index)) for index in ids) for ids in encode_ids(candidate.loaded, terms)
        ]


def find_jargon(text: Text, judge: Judge) -> TermSet:
    words = text.words
    starts, ends, item = words.found
    long_enough = np.array([len(each) >= SHORTEST_JARGON for each in words.spellings], bool)
    eligible = (is_plain(words.spellings) & long_enough)[item] & (text.points[starts - 1] == ord(" "))
    # A word can end at a letter of a script without spaces, and is then only the start of something longer.
    eligible &= text.classes[ends] & (LETTER | MARK | NUMBER) == 0
    asked = np.flatnonzero(np.bincount(item[eligible], minlength=len(words.spellings)))
    jargon = asked[judge.pieces([words.spellings[index] for index in asked.tolist()]) >= SHATTERED]
    term_of_word = np.full(len(words.spellings), -1)
    term_of_word[jargon] = np.arange(len(jargon))
    found = Occurrences(starts, ends, term_of_word[item])
    terms = [words.spellings[index] for index in jargon.tolist()]
    return TermSet(terms, text, found.where(eligible & (found.item >= 0)))


def is_plain(words: Sequence[str]) -> Mask:
    """All in lower case, or in a script that has no capitals. Capitalised words are too often names."""
    if not words:
        return np.zeros(0, bool)
    classes = character_classes()[code_points("".join(words))]
    starts = bounds(list(map(len, words)))[:-1]
    lower_case = np.bitwise_and.reduceat(classes, starts) & LOWERCASE != 0
    has_digit = np.bitwise_or.reduceat(classes, starts) & NUMBER != 0
    caseless = np.array([not each.isascii() and each.lower() == each.upper() for each in words], bool)
    plain: Mask = lower_case | (caseless & ~has_digit)
    return plain


def _guess_pieces(word: str) -> int:
    return 1 if len(word) < LONG_WORD - 2 else max(2, SHATTERED + (len(word) - LONG_WORD) // 4)
