"""This module finds candidate terms in scripts with spaces: words, and words that mostly occur together."""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER
from wholeword.evaluation.terms.jargon import (
    SHORTEST_JARGON,
    ReferenceTokenizer,
    is_german_noun,
    is_lowercase,
)
from wholeword.evaluation.text.sample_text import Text, Words
from wholeword.evaluation.text.spans import distinct, slices
from wholeword.native.kernels import F64, I64, Mask
from wholeword.privacy.cues import ARTICLES

_LONGEST_WORD, _LONGEST_ABBREVIATION = 48, 9
_FUNCTION_WORD_LETTERS, _FUNCTION_WORD_SHARE, _FUNCTION_WORD_SUCCESSORS = 5, 0.002, 4
"""A function word is short or listed, is this common, and has this many different successors. No term starts
or ends with one.
"""
_COHESION = 0.25
"""A phrase must hold this share of its words' occurrences, as a geometric mean over the words."""
_NESTED = 0.7
"""A term with this share of its occurrences inside a longer expression is only a part of that."""
_SAME_NEIGHBOURS = 0.5
"""A phrase with a function word is boilerplate if it is this often between the same two words."""
_BEFORE_ANY_TERM = 0.01
"""A word with this share of the text, such as `of`, often stands before a term by chance."""


class _Candidate(NamedTuple):
    occurrences: int
    words: tuple[str, ...]
    is_scrap: bool


def spaced_terms(
    text: Text, reference: ReferenceTokenizer, least_documents: int, stop_words: Set[str], most_words: int
) -> dict[str, int]:
    """Map each candidate term to its number of occurrences."""
    miner = _Miner(text, reference, least_documents, stop_words)
    candidates = {
        term: found for length in range(1, most_words + 1) for term, found in miner.find(length).items()
    }
    nested = _nested_counts(candidates)
    return {
        term: found.occurrences
        for term, found in candidates.items()
        if nested.get(found.words, 0) < _NESTED * found.occurrences and not found.is_scrap
    }


class _Miner:
    def __init__(
        self, text: Text, reference: ReferenceTokenizer, least_documents: int, stop_words: Set[str]
    ) -> None:
        self._text, self._words = text, text.words
        self._least_documents = least_documents
        self._least_occurrences = max(2, self._least_documents)
        spellings, counts = self._words.spellings, self._words.counts
        lengths = np.array(list(map(len, spellings)), np.int64)
        frequent = (counts >= self._least_occurrences) & (lengths <= _LONGEST_WORD)
        is_noun, is_listed = is_german_noun(text), _among(spellings, stop_words)
        self._usable = frequent & (is_lowercase(spellings) | is_noun | _abbreviations(spellings, frequent))
        checked = np.flatnonzero(self._usable & (lengths >= SHORTEST_JARGON) & ~is_listed)
        is_split = np.zeros(len(spellings), bool)
        is_split[checked] = reference.pieces([spellings[index] for index in checked.tolist()]) > 1
        self._split_words = np.flatnonzero(is_split[self._words.found.item])
        is_short = (lengths <= _FUNCTION_WORD_LETTERS) & ~is_split & ~is_noun
        is_function = (is_short | is_listed) & _has_many_successors(self._words)
        self._content = self._usable & ~is_function & (lengths > 1)
        self._is_noun, self._is_listed, self._is_article = is_noun, is_listed, _among(spellings, ARTICLES)
        self._shorter = np.full(len(self._words.found.item) + 1, np.inf)
        """This gives the count of the phrase of the previous length that starts at each word."""

    def find(self, length: int) -> dict[str, _Candidate]:
        """Find the candidate terms that have `length` words. Ask for the lengths in ascending order."""
        starts, ends, item = self._words.found
        at = self._candidate_starts(length)
        labels, occurrences, documents = self._text.count_spans(starts[at], ends[at + length - 1])
        first = at[labels.first]
        members = item[first[:, None] + np.arange(length)]
        # A function word inside a phrase says nothing about how tightly the other words hold together.
        shares = np.log(occurrences[:, None] / self._words.counts[members]) * self._content[members]
        cohesion = np.exp(shares.sum(axis=1) / self._content[members].sum(axis=1))
        # A common word may complete a shorter phrase, as in `polymerase chain reaction`.
        completes = occurrences >= _NESTED * np.minimum(self._shorter[first], self._shorter[first + 1])
        completes &= ~self._is_listed[members[:, [0, -1]]].any(axis=1)
        kept = (occurrences >= self._least_occurrences) & (documents >= self._least_documents)
        kept &= (cohesion >= _COHESION) | completes | (length == 1)
        kept &= ((~self._content[members]).sum(axis=1) <= 1) & ~self._is_a_clause(members)
        is_scrap, judged = np.zeros(len(kept), bool), kept[labels.of_span]
        if length > 1:
            at, label = at[judged], labels.of_span[judged]
            is_scrap = self._is_cut_short(at, label, members, occurrences)
            self._shorter[:] = np.inf
            self._shorter[at] = occurrences[label]
        texts = slices(self._text.joined, starts[first[kept]], ends[first[kept] + length - 1])
        columns = (each[kept].tolist() for each in (occurrences, members, is_scrap))
        spellings = self._words.spellings
        return {
            text: _Candidate(count, tuple(spellings[word] for word in row), scrap)
            for text, count, row, scrap in zip(texts, *columns, strict=True)
        }

    def _is_a_clause(self, members: I64) -> Mask:
        """Mark the phrases that show a verb: `coats the esophagus`, `Maustaste loslassen`."""
        runs_past_noun = self._is_noun[members].any(axis=1) & ~self._is_noun[members[:, -1]]
        is_a_clause: Mask = self._is_article[members].any(axis=1) | runs_past_noun
        return is_a_clause

    def _is_cut_short(self, at: I64, label: I64, members: I64, occurrences: I64) -> Mask:
        """Mark the parts of fixed expressions and of repeated sentences, such as `soon as practicable`."""
        item, last = self._words.found.item, at + members.shape[1] - 1
        before, after, beyond = (item.take(each, mode="wrap") for each in (at - 1, last + 1, last + 2))

        def share_beside(chosen: Mask, *neighbours: I64) -> F64:
            """Return each phrase's largest share of occurrences that have the same neighbours."""
            contexts = np.stack([label, *neighbours], axis=1)[chosen]
            different, counts = np.unique(contexts, axis=0, return_counts=True)
            most = np.zeros(len(occurrences))
            np.maximum.at(most, different[counts > 1, 0], counts[counts > 1])
            return most / occurrences

        counts, goes_on = self._words.counts, self._is_joined(last)
        is_telling = ~self._is_article[before] & (counts[before] < _BEFORE_ANY_TERM * counts.sum())
        is_cut_short: Mask = np.count_nonzero(self._content[members], axis=1) < members.shape[1]
        is_cut_short &= share_beside(np.ones(len(at), bool), before, after) >= _SAME_NEIGHBOURS
        is_cut_short |= share_beside(self._is_joined(at - 1) & is_telling, before) >= _NESTED
        is_cut_short |= share_beside(goes_on, before, after, beyond) >= _NESTED
        return is_cut_short

    def _is_joined(self, at: I64) -> Mask:
        """Say whether only a space or a hyphen stands between these words and the next ones."""
        starts, ends, _ = self._words.found
        is_next = starts.take(at + 1, mode="wrap") == ends[at] + 1
        is_joined: Mask = is_next & np.isin(self._text.points[ends[at]], [ord(" "), ord("-")])
        return is_joined

    def _candidate_starts(self, length: int) -> I64:
        """Find the runs of words that are joined by spaces or hyphens, and of which one word is split."""
        starts, ends, item = self._words.found
        at = distinct(self._split_words[:, None] - np.arange(length))
        at = at[(at >= 0) & (at + length <= len(item))]
        at = at[self._content[item[at]] & self._content[item[at + length - 1]]]
        for step in range(1, length):
            at = at[self._is_joined(at + step - 1) & self._usable[item[at + step]]]
        # This leaves out parts of addresses, paths and contractions, and "[low-]density lipoprotein".
        before, last = self._text.points[starts[at] - 1], ends[at + length - 1]
        runs_on = self._text.classes.take(last + 1, mode="clip") & (LETTER | MARK | NUMBER) != 0
        is_part = np.isin(before, list(map(ord, "./@_'’\\:=" + "-" * (length > 1))))
        is_part |= runs_on & np.isin(self._text.points[last], list(map(ord, ".@_'’:=")))
        return np.compress(~is_part & ~self._text.is_masked[starts[at]], at)


def _among(spellings: list[str], listed: Set[str]) -> Mask:
    return np.array([word.lower() in listed for word in spellings], bool)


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
        is_shouted = word.isupper() and len(word) > _LONGEST_ABBREVIATION
        if word[0].isalpha() and word[1:] != word[1:].lower() and not is_shouted:
            found[index] = word.lower() not in written and word.capitalize() not in written
    return found
