"""This module finds the characters that the base lacks. Without them, their script cannot be learned."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.parsed import ParsedTokenizer
from wholeword.native.kernels import I64
from wholeword.operations.bases.growing import Addition, lowest_score
from wholeword.operations.bases.segments import BARRIER, Segments
from wholeword.operations.extension.model_words import ModelWords

_MIN_CHARACTER_RATE = 1e-5
"""A character is added only if it occurs this often for each word of the text."""


def missing_characters(
    tokenizer: LoadedTokenizer, words: ModelWords, segments: Segments, term_words: Sequence[str]
) -> list[Addition]:
    """Return the characters that terms need, and then those of the text, the most frequent first."""
    layout = tokenizer.layout
    # In BPE without fallback, a run of unknown characters can be one token, so texts could get longer.
    if layout.byte_level or (layout.kind == "BPE" and not layout.byte_fallback):
        return []
    counts: Counter[str] = Counter()
    for row in np.unique(segments.rows()[segments.ids == BARRIER]).tolist():
        for entry in _missing(layout, words.words[row]):
            counts[entry] += int(words.occurrences[row])
    min_count = max(2, _MIN_CHARACTER_RATE * words.occurrences.sum())
    entries = [entry for entry, count in counts.most_common() if count >= min_count]
    # The other algorithms take a term as one entry, whatever its characters.
    needed = [it for word in term_words for it in _missing(layout, word)] if layout.kind == "BPE" else []
    added, lowest = {token.content for token in layout.added.values()}, lowest_score(tokenizer)
    return [Addition(it, score=lowest) for it in dict.fromkeys(needed + entries) if it not in added]


def rows_with_characters(
    tokenizer: LoadedTokenizer, words: ModelWords, characters: Sequence[Addition]
) -> I64:
    """Return the words whose segmentation these entries can change."""
    layout = tokenizer.layout
    letters = {it.entry.removeprefix(layout.prefix)[:1] or it.entry[0] for it in characters}
    return np.flatnonzero([not letters.isdisjoint(word) for word in words.words])


def _missing(layout: ParsedTokenizer, word: str) -> Iterator[str]:
    for at, character in enumerate(word):
        entry = (layout.prefix if at else "") + character + (layout.suffix if at == len(word) - 1 else "")
        # What falls back on a single byte has a trained row, and would be no shorter as an entry.
        if (
            entry not in layout.vocab
            and character.isprintable()
            and not (layout.byte_fallback and character.isascii())
        ):
            yield entry
