"""This module splits counted text for a base that isolates each digit before it applies its pattern.

SmolLM2 and StarCoder do so. The library needs far longer for this, since it keeps every digit's position.
"""

from dataclasses import replace

import numpy as np

from wholeword.corpus.characters import NUMBER, character_classes
from wholeword.corpus.counting.pre_tokenizer import split_segments
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.counting.word_table import WordTable
from wholeword.native.kernels import I64
from wholeword.spec import SplitPattern

SINGLE_DIGITS = {"type": "Digits", "individual_digits": True}


def split_after_digits(chunks: WordCounts, pattern: SplitPattern) -> WordCounts:
    """Isolate each digit, and split what lies between the digits by `pattern`."""
    starts = np.append(np.flatnonzero(chunks.text[: chunks.offsets[-1]] & 0xC0 != 0x80), chunks.offsets[-1])
    digits = np.flatnonzero(character_classes()[chunks.characters()[0]] & NUMBER)
    is_edge = np.zeros(chunks.offsets[-1] + 1, np.bool_)
    is_edge[chunks.offsets] = is_edge[starts[digits]] = is_edge[starts[digits + 1]] = True
    parts = _cut(chunks, np.flatnonzero(is_edge)[:-1])
    words = _cut(parts, split_segments(parts.text, parts.spans(), pattern)[:, 0])
    return replace(words, dropped_words=chunks.dropped_words)


def _cut(counts: WordCounts, starts: I64) -> WordCounts:
    """Cut the words' text at `starts`, and count each part as often as the word that it lies in."""
    rows, tables = np.searchsorted(counts.offsets, starts, "right") - 1, dict[str, WordTable]()
    offsets = np.append(starts, counts.offsets[-1])
    columns = counts.language[rows], counts.occurrences[rows], counts.documents[rows]
    WordCounts(counts.text, offsets, *columns, counts.languages).add_to(tables)
    return WordCounts.from_tables(tables)
