"""This module handles terms in scripts without spaces, which stand inside what was counted as one word."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wholeword.corpus.characters import MARK, UNSPACED, character_classes
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.corpus.counting.word_table import WordTable
from wholeword.corpus.shards import Shard
from wholeword.corpus.term_matching import TermMatcher
from wholeword.training.weighting.weights import WeightedWords


def is_unspaced(text: str) -> bool:
    return not text.isascii() and any(character_classes()[ord(letter)] & UNSPACED for letter in text)


def split_at_terms(counts: WordCounts, terms: Sequence[str], min_documents: int) -> WordCounts:
    """Make each term a word of its own, as the tokenizer will, so that no entry reaches across it."""
    if not terms:
        return counts
    text, offsets = counts.text, counts.offsets
    words = _as_shard(counts)
    found = TermMatcher(terms).find(words)
    following = (words.text[end : end + 4].decode(errors="ignore")[:1] or " " for end in found.end.tolist())
    is_split = character_classes()[np.fromiter(map(ord, following), np.int64)] & MARK == 0
    # Parts of one document's words would add up to what looks like several documents.
    is_split &= counts.documents[found.document] >= min_documents
    starts, ends = found.start[is_split], found.end[is_split]
    has_space = (starts == offsets[found.document[is_split]] + 1) & (text[starts - 1] == ord(" "))
    edges = np.unique(np.concatenate([offsets, starts - has_space, ends]))
    spans, rows = np.stack([edges[:-1], edges[1:]], axis=1), np.searchsorted(offsets, edges[:-1], "right") - 1
    bounds = np.searchsorted(counts.language[rows], np.arange(len(counts.languages) + 1))
    tables = {}
    for language, (first, last) in zip(counts.languages, pairwise(bounds), strict=True):
        own, tables[language] = rows[first:last], WordTable()
        tables[language].add(text, spans[first:last], counts.occurrences[own], counts.documents[own])
    return replace(WordCounts.from_tables(tables), dropped_words=counts.dropped_words)


def without_terms(words: WeightedWords, terms: Sequence[str]) -> WeightedWords:
    """Return only the words that contain none of the terms."""
    containing = TermMatcher(terms).find(_as_shard(words.counts)).document
    return words.take(np.setdiff1d(np.arange(len(words.counts)), containing))


def _as_shard(counts: WordCounts) -> Shard:
    """Make a shard in which each word is a document."""
    text = counts.text[: counts.offsets[-1]].tobytes()
    return Shard(text, counts.offsets, np.zeros(len(counts), np.uint64), ())
