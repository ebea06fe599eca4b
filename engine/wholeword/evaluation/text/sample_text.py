"""Documents in one buffer, with their words. Every position counts characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER, UNSPACED, character_classes
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import TermMatcher
from wholeword.evaluation.text.spans import Points, bounds, code_points, label_spans, slices
from wholeword.native.kernels import I64, U8, Mask

MOST_UNSPACED = 0.1
"""With a larger share of letters in scripts without spaces, counting words means nothing."""


class Occurrences(NamedTuple):
    """Where the items of a list stand in a text, in the text's order."""

    starts: I64
    ends: I64
    item: I64

    def where(self, kept: Mask) -> "Occurrences":
        return Occurrences(self.starts[kept], self.ends[kept], self.item[kept])


@dataclass(frozen=True)
class Words:
    """Runs of letters, marks and digits, outside the scripts that have no spaces."""

    spellings: list[str]
    found: Occurrences

    @cached_property
    def counts(self) -> I64:
        return np.bincount(self.found.item, minlength=len(self.spellings))


class Text:
    def __init__(self, documents: Sequence[str]) -> None:
        self.documents = documents
        # A line end after each document keeps its last word apart from the next one's first.
        self.joined = "\n".join([*documents, ""])
        self.points: Points = code_points(self.joined)
        self.offsets = bounds([len(document) + 1 for document in documents])
        self.starts, self.ends = self.offsets[:-1], self.offsets[1:] - 1

    @classmethod
    def after_spaces(cls, terms: Sequence[str]) -> tuple["Text", Occurrences]:
        """Each term on its own, after a space as it would stand in a sentence."""
        text = cls([" " + term for term in terms])
        return text, Occurrences(text.starts + 1, text.ends, np.arange(len(terms)))

    @cached_property
    def classes(self) -> U8:
        # In parts, because `take` first widens its indexes to eight bytes each.
        parts = np.array_split(self.points, 1 + len(self.points) // 50_000)
        return np.concatenate(list(map(character_classes().take, parts)))

    @cached_property
    def byte_lengths(self) -> I64:
        return np.array([len(document.encode()) for document in self.documents], np.int64)

    @cached_property
    def words(self) -> Words:
        inside = (self.classes & (LETTER | MARK | NUMBER) != 0) & (self.classes & UNSPACED == 0)
        starts, ends = np.flatnonzero(np.diff(inside, prepend=False)).reshape(-1, 2).T.copy()
        labels = label_spans(self.points, starts, ends)
        spellings = slices(self.joined, starts[labels.first], ends[labels.first])
        return Words(spellings, Occurrences(starts, ends, labels.of_span))

    @cached_property
    def words_per_document(self) -> I64:
        return np.diff(np.searchsorted(self.words.found.starts, self.offsets))

    def count_words(self, documents: Mask | None = None) -> int | None:
        """In all or some documents; None where that means nothing."""
        chosen = slice(None) if documents is None else documents
        spaced, unspaced = (int(counts[chosen].sum()) for counts in self._letters_per_document)
        words = int(self.words_per_document[chosen].sum())
        return words if words and unspaced <= MOST_UNSPACED * (spaced + unspaced) else None

    def document_at(self, positions: I64) -> I64:
        """`positions` are in ascending order."""
        return np.repeat(np.arange(len(self.starts)), np.diff(np.searchsorted(positions, self.offsets)))

    def find(self, matcher: TermMatcher) -> Occurrences:
        if matcher.is_empty:
            return Occurrences(*np.zeros((3, 0), np.int64))
        encoded = self.joined.encode()
        offsets = bounds(self.byte_lengths + 1)
        matches = matcher.find(Shard(encoded, offsets, np.zeros(len(self.starts), np.uint64), ()))
        continuing = np.flatnonzero(np.frombuffer(encoded, np.uint8) & 0xC0 == 0x80)
        starts, ends = (at - np.searchsorted(continuing, at) for at in (matches.start, matches.end))
        return Occurrences(starts, ends, matches.term)

    @cached_property
    def _letters_per_document(self) -> tuple[I64, I64]:
        found = self.words.found
        spaced = bounds(found.ends - found.starts)[np.searchsorted(found.starts, self.offsets)]
        unspaced = np.searchsorted(np.flatnonzero(self.classes & UNSPACED), self.offsets)
        return np.diff(spaced), np.diff(unspaced)
