"""This module lists the distinct words of some corpora, with how each is written, and finds them in text."""

import re
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.count import CountPlan, count_corpus
from wholeword.corpus.counting.pre_tokenizer import padded, word_spans
from wholeword.corpus.counting.word_counts import add_counts
from wholeword.corpus.shards import Shard
from wholeword.native.kernels import I32, I64, Mask, kernel
from wholeword.privacy import cues
from wholeword.progress import Progress, part_of

# A word has one of these forms, unless it mixes them as `mRNA` does.
LOWER, TITLE, CAPS, INITIAL, CASELESS, DIGITS = (1 << bit for bit in range(6))
# It may be in the lists of `cues.py`. `INFLECTED` marks the endings of a German adjective.
HONORIFIC, ROLE, LOGIN, ARTICLE, PARTICLE, INFLECTED = (1 << bit for bit in range(6, 12))
# These describe what is not a word.
DOT, COLON, COMMA, HYPHEN, GLUE, BLANK = (1 << bit for bit in range(12, 18))
SPACED, WORD, POSSESSIVE, EPONYMOUS, GERMAN, PRONOUN, ABBREVIATING = (1 << bit for bit in range(18, 25))

CAPITALIZED = TITLE | CAPS
CUE = HONORIFIC | ROLE | LOGIN | ARTICLE | PRONOUN

_PLAN = CountPlan("wholeword")
_MARKS = {
    **dict.fromkeys((":", "=", ":\n", '="', '":'), COLON),
    **dict.fromkeys(("-", "'", "’", "^"), HYPHEN),
    **dict.fromkeys(("@", "_", "\\"), GLUE),
    **dict.fromkeys(("'s", "’s"), POSSESSIVE),
    ".": DOT,
    ",": COMMA,
    "": BLANK,
}
_LISTS = {
    HONORIFIC: cues.TITLES,
    ROLE: cues.ROLES,
    LOGIN: cues.LOGINS,
    ARTICLE: cues.ARTICLES,
    GERMAN: cues.GERMAN_ARTICLES,
    PRONOUN: cues.PRONOUNS,
    ABBREVIATING: cues.ABBREVIATING,
    PARTICLE: cues.PARTICLES,
    EPONYMOUS: cues.EPONYMOUS,
}
_LISTED = {
    word: sum(flag for flag, words in _LISTS.items() if word in words)
    for words in _LISTS.values()
    for word in words
}
_CAMEL_CASE = re.compile(r"(?:[A-Z][a-z]+)+[A-Z][a-z]{2,}")
_MARGIN = 3


class Tokens(NamedTuple):
    """This is a shard as words, numbers and marks. An empty token, of row -1, stands between documents."""

    rows: I32
    flags: I32
    places: I32
    """Each token that is not empty has this index in `found`."""
    found: I64
    """This has the start and end of each word of the split, runs of spaces included."""

    def spans(self, at: I64) -> I64:
        """Return rows of start and end, in bytes."""
        spans: I64 = self.found[self.places[at]]
        return spans

    def has(self, at: I64, flags: int) -> Mask:
        """Say which of these tokens have any of the flags. A word has three tokens on each side at least."""
        found: Mask = self.flags[at] & flags != 0
        return found

    def where(self, flags: int) -> I64:
        return np.flatnonzero(self.flags & flags != 0)


class Lexicon:
    """Each spelling has a row, which tells apart a word with a space before it. The last row is for none."""

    def __init__(self, corpora: Sequence[Corpus], progress: Progress) -> None:
        parts = [
            count_corpus(it, _PLAN, part_of(progress, at, len(corpora))) for at, it in enumerate(corpora)
        ]
        counts = add_counts(parts).in_one_language()
        self._find_rows = counts.row_finder()
        self.spellings = [word.lstrip(" ") for word in counts.words()]
        self.occurrences = np.append(counts.occurrences, 0)
        folded = [word.casefold() for word in self.spellings]
        spaced = np.where(counts.text[counts.offsets[:-1]] == ord(" "), SPACED, 0)
        described = np.fromiter(map(_describe, self.spellings, folded), np.int32, len(folded))
        self.flags = np.append(described | spaced, 0).astype(np.int32)
        self.index: dict[str, int] = {}
        """A key is a word in any letter case. This gives each key's number."""
        self.key_of_row = np.array([self.index.setdefault(it, len(self.index)) for it in [*folded, ""]])
        self.keys = list(self.index)
        self.lengths = np.fromiter(map(len, self.keys), np.int64)

    def by_key(self, rows: I64) -> I64:
        """Count occurrences of these rows by their keys."""
        return np.bincount(self.key_of_row[rows], minlength=len(self.keys))

    def written_as(self, flags: int) -> I64:
        """Count how often each key is written in one of these forms."""
        counts = self.occurrences * (self.flags & flags != 0)
        return np.bincount(self.key_of_row, counts, len(self.keys)).astype(np.int64)

    def where(self, asked: Mask, test: Callable[[str], bool]) -> Mask:
        """Mark those of the asked keys that pass the test."""
        found = asked.copy()
        found[asked] = list(map(test, compress(self.keys, asked)))
        return found

    def tokens(self, shard: Shard) -> Tokens:
        text = padded(shard.text)
        words, counts = word_spans(
            text, np.stack([shard.offsets[:-1], shard.offsets[1:]], axis=1), "wholeword"
        )
        spans = words.view(np.int64).reshape(-1, 2)
        rows, flags, places = np.zeros((3, len(spans) + len(counts) + 2 * _MARGIN), np.int32)
        rows[:] = -1
        size = _list_tokens(self._find_rows(text, spans), counts, self.flags, rows, flags, places) + _MARGIN
        return Tokens(rows[:size], flags[:size], places[:size], spans)


@kernel
def _list_tokens(found: I64, counts: I64, flags_of_row: I32, rows: I32, flags: I32, places: I32) -> int:
    """Write the tokens of each document, which has `counts` of the `found` rows. Return where they end."""
    size, first = _MARGIN, 0
    for count in counts:
        for place in range(first, first + count):
            if not flags_of_row[found[place]] & BLANK:
                rows[size], flags[size], places[size] = found[place], flags_of_row[found[place]], place
                size += 1
        size, first = size + 1, first + count
    return size


def _describe(word: str, folded: str) -> int:
    if not word[:1].isalpha():
        return DIGITS if word.isdigit() else _MARKS.get(word, 0)
    listed = WORD | _LISTED.get(folded, 0)
    if word.islower():
        return LOWER | listed | (INFLECTED if word.endswith(("e", "en", "er", "es", "em")) else 0)
    if word.isupper():
        if len(word) == 1:
            return WORD | INITIAL
        # In capitals, `MR` and `MS` are more often medical abbreviations than titles.
        return CAPS | (listed ^ HONORIFIC | ROLE if listed & HONORIFIC else listed)
    if word.istitle() or _CAMEL_CASE.fullmatch(word):
        return TITLE | listed
    return listed | (CASELESS if word == folded else 0)
