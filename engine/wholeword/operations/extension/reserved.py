"""This module finds the entries that an extension must not add, if the model is still to convert to GGUF.

llama.cpp's converter knows a tokenizer by the ids of one probe text. These entries would change those ids.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wholeword.formats.encoding.words import WORD_ID, word_splitter
from wholeword.formats.exports.converter_probe import PROBE
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.operations.bases.segments import BARRIER, Segments, segment

RESERVED = (
    "It needs an entry that would change the ids by which llama.cpp's converter recognises the base, "
    "so the model would no longer convert to GGUF."
)


@dataclass(frozen=True)
class Reserved:
    entries: frozenset[str] = frozenset()
    pairs: frozenset[tuple[int, int]] = frozenset()
    """In BPE, these ids are neighbours in the probe text, so no merge may join them."""

    @classmethod
    def of(cls, tokenizer: LoadedTokenizer) -> "Reserved":
        layout, split = tokenizer.layout, word_splitter(tokenizer).encode(PROBE)
        words = [word for word, kind in zip(split.tokens, split.ids, strict=True) if kind == WORD_ID]
        if layout.kind == "WordPiece":
            return cls(frozenset(entry for word in words for entry in _longer_matches(layout, word)))
        segments, entry_of = segment(tokenizer, words), {index: it for it, index in layout.vocab.items()}
        pieces = (ids.tolist() for ids in np.split(segments.ids, segments.offsets[1:-1]))
        pairs = frozenset(pair for ids in pieces for pair in pairwise(ids) if BARRIER not in pair)
        joined = {layout.joined(entry_of[left], entry_of[right]) for left, right in pairs}
        # An entry for a character that now falls back on bytes would change the ids as well.
        return cls(frozenset(joined.union(*words) - layout.vocab.keys()), pairs)

    def separate_pairs(self, segments: Segments) -> Segments:
        """Put a barrier inside each reserved pair, so that training spends its merges on the rest."""
        if not self.pairs:
            return segments
        keys = (segments.ids[:-1].astype(np.int64) << 32) + segments.ids[1:]
        found = np.flatnonzero(np.isin(keys, [(left << 32) + right for left, right in self.pairs])) + 1
        offsets = segments.offsets + np.searchsorted(found, segments.offsets)
        return Segments(np.insert(segments.ids, found, BARRIER), offsets)


def _longer_matches(layout: ParsedTokenizer, word: str) -> Iterator[str]:
    """Follow WordPiece through the word, and yield each entry that it looks for in vain."""
    start = 0
    while start < len(word):
        for end in range(len(word), start, -1):
            entry = (layout.prefix if start else "") + word[start:end]
            if entry in layout.vocab:
                break
            yield entry
        else:
            return
        start = end
