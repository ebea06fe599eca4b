"""This module finds a corpus's terms, and ranks them by what they cost under a general tokenizer.

No word list is needed. A word that the general tokenizer splits is rare in general text. A word in many
documents belongs to the domain and not to one author. Words that mostly occur together are one term.
"""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.terms.jargon import SHORTEST_JARGON, ReferenceTokenizer, is_lowercase
from wholeword.evaluation.terms.unspaced import unspaced_terms
from wholeword.evaluation.text.sample_text import Text, Words
from wholeword.evaluation.text.sampling import PassageSample
from wholeword.evaluation.text.spans import distinct, slices
from wholeword.native.kernels import I64, Mask
from wholeword.privacy.patterns import find_identifiers

MOST_TERMS = 2000
MOST_WORDS_IN_TERM = 4

_LONGEST_WORD = 48
_FUNCTION_WORD_LETTERS, _FUNCTION_WORD_SHARE, _FUNCTION_WORD_SUCCESSORS = 5, 0.002, 4
"""A function word is this short and common, and has this many different successors. No term starts or ends
with one.
"""
_COHESION = 0.25
"""A phrase must hold this share of its words' occurrences, as a geometric mean over the words."""
_NESTED = 0.7
"""A term with this share of its occurrences inside a longer term is only a part of that term."""
_SAME_NEIGHBOURS = 0.5
"""A phrase with a function word is boilerplate if it is this often between the same two words."""


class _Candidate(NamedTuple):
    occurrences: int
    words: tuple[str, ...]
    is_boilerplate: bool


def _least_documents(sample: PassageSample) -> int:
    """Say how many documents a term needs. One proves nothing, unless the corpus has hardly any more."""
    documents = len(sample.text.starts)
    return max(sample.min_documents, 1 if documents < 10 else 2 if documents < 200 else 3)


class _Miner:
    def __init__(self, text: Text, reference: ReferenceTokenizer, least_documents: int) -> None:
        self._text, self._words = text, text.words
        self._least_documents = least_documents
        self._least_occurrences = max(2, self._least_documents)
        spellings, counts = self._words.spellings, self._words.counts
        lengths = np.array(list(map(len, spellings)), np.int64)
        frequent = (counts >= self._least_occurrences) & (lengths <= _LONGEST_WORD)
        lowercase, abbreviation = is_lowercase(spellings), _abbreviations(spellings, frequent)
        self._usable = frequent & (lowercase | abbreviation)
        checked = np.flatnonzero(self._usable & (lengths >= SHORTEST_JARGON))
        is_split = np.zeros(len(spellings), bool)
        is_split[checked] = reference.pieces([spellings[index] for index in checked.tolist()]) > 1
        self._split_words = np.flatnonzero(is_split[self._words.found.item])
        is_function = (lengths <= _FUNCTION_WORD_LETTERS) & ~is_split & _has_many_successors(self._words)
        self._content = self._usable & ~is_function & (lengths > 1)

    def find(self, length: int) -> dict[str, _Candidate]:
        """Find the candidate terms that have `length` words."""
        starts, ends, item = self._words.found
        at = self._candidate_starts(length)
        labels, occurrences, documents = self._text.count_spans(starts[at], ends[at + length - 1])
        first = at[labels.first]
        members = item[first[:, None] + np.arange(length)]
        # A function word inside a phrase says nothing about how tightly the other words hold together.
        shares = np.log(occurrences[:, None] / self._words.counts[members]) * self._content[members]
        cohesion = np.exp(shares.sum(axis=1) / self._content[members].sum(axis=1))
        kept = (occurrences >= self._least_occurrences) & (documents >= self._least_documents)
        kept &= (cohesion >= _COHESION) | (length == 1)
        function_words = length - self._content[members].sum(axis=1)
        kept &= function_words <= 1
        doubtful = (kept & (function_words > 0))[labels.of_span]
        repeats = self._most_in_one_context(at[doubtful], length, labels.of_span[doubtful], len(first))
        is_boilerplate = (repeats > 1) & (repeats >= _SAME_NEIGHBOURS * occurrences)
        texts = slices(self._text.joined, starts[first[kept]], ends[first[kept] + length - 1])
        columns = (each[kept].tolist() for each in (occurrences, members, is_boilerplate))
        spellings = self._words.spellings
        return {
            text: _Candidate(count, tuple(spellings[word] for word in row), repeated)
            for text, count, row, repeated in zip(texts, *columns, strict=True)
        }

    def _most_in_one_context(self, at: I64, length: int, label: I64, labels: int) -> I64:
        """Count, for each label, the most occurrences that stand between the same two words."""
        item = self._words.found.item
        contexts = np.stack([label, item[at - 1], item.take(at + length, mode="wrap")], axis=1)
        different, counts = np.unique(contexts, axis=0, return_counts=True)
        most = np.zeros(labels, np.int64)
        np.maximum.at(most, different[:, 0], counts)
        return most

    def _candidate_starts(self, length: int) -> I64:
        """Find the runs of words that are joined by spaces or hyphens, and of which one word is split."""
        starts, ends, item = self._words.found
        at = distinct(self._split_words[:, None] - np.arange(length))
        at = at[(at >= 0) & (at + length <= len(item))]
        at = at[self._content[item[at]] & self._content[item[at + length - 1]]]
        for step in range(1, length):
            gap = ends[at + step - 1]
            joined = (starts[at + step] == gap + 1) & np.isin(self._text.points[gap], [ord(" "), ord("-")])
            at = at[joined & self._usable[item[at + step]]]
        # This leaves out parts of addresses, paths and contractions, and "[low-]density lipoprotein".
        before, last = self._text.points[starts[at] - 1], ends[at + length - 1]
        runs_on = self._text.classes.take(last + 1, mode="clip") & (LETTER | MARK | NUMBER) != 0
        is_part = np.isin(before, list(map(ord, "./@_'’\\:=" + "-" * (length > 1))))
        is_part |= runs_on & np.isin(self._text.points[last], list(map(ord, ".@_'’:=")))
        return np.compress(~is_part & ~self._text.is_masked[starts[at]], at)


def mine_terms(sample: PassageSample, reference: ReferenceTokenizer, known: set[str]) -> dict[str, int]:
    """Map the costliest terms to their extra tokens in the whole corpus. Skip the case-folded `known`."""
    miner = _Miner(sample.text, reference, _least_documents(sample))
    candidates = {
        text: found
        for length in range(1, MOST_WORDS_IN_TERM + 1)
        for text, found in miner.find(length).items()
    }
    nested = _nested_counts(candidates)
    spaced = {
        text: found.occurrences
        for text, found in candidates.items()
        if nested.get(found.words, 0) < _NESTED * found.occurrences and not found.is_boilerplate
    }
    unspaced = unspaced_terms(sample.text, _least_documents(sample))
    pieces = [*reference.pieces(list(spaced)).tolist(), *reference.unspaced_pieces(list(unspaced))]
    costs = {
        text: math.ceil(occurrences * (count - 1) * sample.scale)
        for (text, occurrences), count in zip([*spaced.items(), *unspaced.items()], pieces, strict=True)
    }
    ranked: dict[str, str] = {}
    for term in sorted(costs, key=lambda term: (-costs[term], term)):
        if costs[term] > 0 and (key := fold_case(term)) not in known:
            ranked.setdefault(key, term)
    # A record number is never a term, however many documents repeat it.
    allowed = (it for it in ranked.values() if not (sample.exclusions.bars(it) or any(find_identifiers(it))))
    return {term: costs[term] for term in islice(allowed, MOST_TERMS)}


def _has_many_successors(words: Words) -> Mask:
    opening = words.found.item[:100_000]
    successors = np.bincount(distinct(opening[:-1] << 32 | opening[1:]) >> 32, minlength=len(words.spellings))
    common: Mask = words.counts >= _FUNCTION_WORD_SHARE * words.counts.sum()
    return common & (successors >= _FUNCTION_WORD_SUCCESSORS)


def _nested_counts(candidates: dict[str, _Candidate]) -> dict[tuple[str, ...], int]:
    """Map each run of words to the count of the most frequent longer candidate that contains it."""
    counts: dict[tuple[str, ...], int] = {}
    for found in candidates.values():
        for length in range(1, len(found.words)):
            for start in range(len(found.words) - length + 1):
                part = found.words[start : start + length]
                counts[part] = max(counts.get(part, 0), found.occurrences)
    return counts


def _abbreviations(spellings: list[str], among: Mask) -> Mask:
    """Mark words with a capital after their first letter, unless they are ordinary words in capitals."""
    written = set(spellings)
    found = np.zeros(len(spellings), bool)
    for index in np.flatnonzero(among).tolist():
        word = spellings[index]
        if word[0].isalpha() and word[1:] != word[1:].lower():
            found[index] = word.lower() not in written and word.capitalize() not in written
    return found
