"""This module holds documents in one buffer, and finds their words. Every position counts characters."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER, UNSPACED, character_classes
from wholeword.corpus.languages import UNKNOWN_LANGUAGE
from wholeword.corpus.masks import find_masks
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import TermMatcher
from wholeword.evaluation.text.spans import Labels, code_points, distinct, label_spans, offsets_of, slices
from wholeword.native.kernels import I64, U8, Mask

MOST_UNSPACED = 0.1
"""If a larger share of the letters is in scripts without spaces, a count of words means nothing."""


class Occurrences(NamedTuple):
    """This says where the items of a list occur in a text, in the text's order."""

    starts: I64
    ends: I64
    item: I64

    def where(self, kept: Mask) -> "Occurrences":
        return Occurrences(self.starts[kept], self.ends[kept], self.item[kept])


@dataclass(frozen=True)
class Words:
    """A word is a run of letters, marks and digits, outside the scripts that have no spaces."""

    spellings: list[str]
    found: Occurrences

    @cached_property
    def counts(self) -> I64:
        return np.bincount(self.found.item, minlength=len(self.spellings))


class Text:
    def __init__(self, documents: Sequence[str], languages: Sequence[str] = ()) -> None:
        self.documents, self.languages = documents, languages or [UNKNOWN_LANGUAGE] * len(documents)
        # A line end after each document keeps its last word apart from the next one's first.
        self.joined = "\n".join([*documents, ""])
        self.points = code_points(self.joined)
        self.offsets = offsets_of([len(document) + 1 for document in documents])
        self.starts, self.ends = self.offsets[:-1], self.offsets[1:] - 1

    @cached_property
    def classes(self) -> U8:
        return character_classes()[self.points]

    @cached_property
    def byte_lengths(self) -> I64:
        return np.array([len(document.encode()) for document in self.documents], np.int64)

    @cached_property
    def is_masked(self) -> Mask:
        """Mark the characters of de-identification masks."""
        is_masked = np.zeros(len(self.points), np.bool_)
        for start, end in find_masks(self.joined):
            is_masked[start:end] = True
        return is_masked

    @cached_property
    def words(self) -> Words:
        inside = (self.classes & (LETTER | MARK | NUMBER) != 0) & (self.classes & UNSPACED == 0)
        starts, ends = np.flatnonzero(np.diff(inside, prepend=False)).reshape(-1, 2).T.copy()
        labels = label_spans(self.points, starts, ends)
        spellings = slices(self.joined, starts[labels.first], ends[labels.first])
        return Words(spellings, Occurrences(starts, ends, labels.of_span))

    def count_words(self, documents: Mask | None = None) -> int | None:
        """Count the words of all or some documents. Return None if too much of the text has no spaces."""
        chosen = slice(None) if documents is None else documents
        words, spaced, unspaced = (int(counts[chosen].sum()) for counts in self._words_and_letters)
        return words if words and unspaced <= MOST_UNSPACED * (spaced + unspaced) else None

    def count_spans(self, starts: I64, ends: I64) -> tuple[Labels, I64, I64]:
        """Label spans by their text, and count each label's occurrences and documents. `starts` ascend."""
        labels = label_spans(self.points, starts, ends)
        once_per_document = distinct(labels.of_span << 32 | self.document_at(starts)) >> 32
        return labels, np.bincount(labels.of_span), np.bincount(once_per_document)

    def document_at(self, positions: I64) -> I64:
        """Return the document that each position is in. The positions must be in ascending order."""
        return np.repeat(np.arange(len(self.starts)), np.diff(np.searchsorted(positions, self.offsets)))

    def find(self, matcher: TermMatcher) -> Occurrences:
        if matcher.is_empty:
            return Occurrences(*np.zeros((3, 0), np.int64))
        encoded = self.joined.encode()
        offsets = offsets_of(self.byte_lengths + 1)
        matches = matcher.find(Shard(encoded, offsets, np.zeros(len(self.starts), np.uint64), ()))
        continuing = np.flatnonzero(np.frombuffer(encoded, np.uint8) & 0xC0 == 0x80)
        starts, ends = (at - np.searchsorted(continuing, at) for at in (matches.start, matches.end))
        return Occurrences(starts, ends, matches.term)

    @cached_property
    def _words_and_letters(self) -> tuple[I64, I64, I64]:
        """Count each document's words, the letters in those words, and its letters in unspaced scripts."""
        found = self.words.found
        words = np.searchsorted(found.starts, self.offsets)
        unspaced = np.searchsorted(np.flatnonzero(self.classes & UNSPACED), self.offsets)
        return np.diff(words), np.diff(offsets_of(found.ends - found.starts)[words]), np.diff(unspaced)


class TermText(Text):
    """Each document of this text is one term, which is encoded as it would stand inside a sentence."""

    @property
    def terms(self) -> Occurrences:
        return Occurrences(self.starts, self.ends, np.arange(len(self.starts)))

    @cached_property
    def is_unspaced(self) -> Mask:
        """Mark the terms in a script without spaces, before which running text has no space."""
        return np.diff(np.searchsorted(np.flatnonzero(self.classes & UNSPACED), self.offsets)) > 0
