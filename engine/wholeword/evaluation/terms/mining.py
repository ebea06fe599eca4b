"""Terms for a corpus that has no glossary, ranked by what they cost under a general tokenizer.

No word list is involved. What the general tokenizer cuts is rare in general text; what many documents use
belongs to the domain and not to one author; words that mostly come together are one term.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.terms.jargon import SHORTEST_JARGON, Judge, is_plain
from wholeword.evaluation.terms.unspaced import unspaced_terms
from wholeword.evaluation.text.sample_text import Text, Words
from wholeword.evaluation.text.sampling import Survey
from wholeword.evaluation.text.spans import distinct, label_spans, slices
from wholeword.native.kernels import I64, Mask

MOST_TERMS = 2000
LONGEST_TERM = 4
"""In words."""

_LONGEST_WORD = 48
_GRAMMAR_LETTERS, _GRAMMAR_SHARE, _GRAMMAR_FOLLOWERS = 5, 0.002, 4
"""A word this short and common, with this many different words after it, neither starts nor ends a term."""
_COHESION = 0.25
"""The least geometric mean, over a phrase's words, of the share of each one's uses that is in the phrase."""
_NESTED = 0.7
"""A term with this share of its uses inside a longer one is only a part of that."""
_SAME_NEIGHBOURS = 0.5
"""A phrase with grammar inside, and this share of its uses between the same two words, is boilerplate."""


class MinedTerm(NamedTuple):
    text: str
    cost: int
    """Estimated for the whole corpus."""


@dataclass
class _Tally:
    occurrences: int
    words: tuple[str, ...]
    is_boilerplate: bool = False


def _least_documents(text: Text) -> int:
    """One document proves nothing about a domain, unless the corpus has hardly any more."""
    return 1 if len(text.starts) < 10 else 2 if len(text.starts) < 200 else 3


class _Miner:
    def __init__(self, text: Text, judge: Judge) -> None:
        self._text, self._words = text, text.words
        self._document = text.document_at(self._words.found.starts)
        self._least_documents = _least_documents(text)
        self._least_occurrences = max(2, self._least_documents)
        spellings, counts = self._words.spellings, self._words.counts
        lengths = np.array(list(map(len, spellings)), np.int64)
        frequent = (counts >= self._least_occurrences) & (lengths <= _LONGEST_WORD)
        plain, abbreviation = is_plain(spellings), _abbreviations(spellings, frequent)
        self._usable = frequent & (plain | abbreviation)
        asked = np.flatnonzero(self._usable & (lengths >= SHORTEST_JARGON))
        is_cut = np.zeros(len(spellings), bool)
        is_cut[asked] = judge.pieces([spellings[index] for index in asked.tolist()]) > 1
        self._cut_words = np.flatnonzero(is_cut[self._words.found.item])
        is_grammar = (lengths <= _GRAMMAR_LETTERS) & ~is_cut & _goes_with_anything(self._words)
        self._content = self._usable & ~is_grammar & (lengths > 1)

    def tally(self, length: int) -> dict[str, _Tally]:
        """Candidates of this many words."""
        starts, ends, item = self._words.found
        at = self._places(length)
        labels = label_spans(self._text.points, starts[at], ends[at + length - 1])
        occurrences = np.bincount(labels.of_span, minlength=len(labels.first))
        in_documents = distinct(labels.of_span << 32 | self._document[at]) >> 32
        documents = np.bincount(in_documents, minlength=len(labels.first))
        first = at[labels.first]
        members = item[first[:, None] + np.arange(length)]
        # Grammar inside a phrase says nothing about how tightly its other words hold together.
        shares = np.log(occurrences[:, None] / self._words.counts[members]) * self._content[members]
        cohesion = np.exp(shares.sum(axis=1) / self._content[members].sum(axis=1))
        kept = (occurrences >= self._least_occurrences) & (documents >= self._least_documents)
        kept &= (cohesion >= _COHESION) | (length == 1)
        grammar = length - self._content[members].sum(axis=1)
        kept &= grammar <= 1
        suspects = (kept & (grammar > 0))[labels.of_span]
        repeats = self._most_in_one_setting(at[suspects], length, labels.of_span[suspects], len(first))
        is_boilerplate = (repeats > 1) & (repeats >= _SAME_NEIGHBOURS * occurrences)
        texts = slices(self._text.joined, starts[first[kept]], ends[first[kept] + length - 1])
        rows = zip(
            texts, *(each[kept].tolist() for each in (occurrences, members, is_boilerplate)), strict=True
        )
        spellings = self._words.spellings
        return {
            text: _Tally(count, tuple(spellings[word] for word in row), repeated)
            for text, count, row, repeated in rows
        }

    def _most_in_one_setting(self, at: I64, length: int, label: I64, labels: int) -> I64:
        """For each label, the most of its occurrences that stand between the same two words."""
        item = self._words.found.item
        settings = np.stack([label, item[at - 1], item.take(at + length, mode="wrap")], axis=1)
        different, counts = np.unique(settings, axis=0, return_counts=True)
        most = np.zeros(labels, np.int64)
        np.maximum.at(most, different[:, 0], counts)
        return most

    def _places(self, length: int) -> I64:
        """The first words of runs that could be a term: joined by spaces or hyphens, and one of them cut."""
        starts, ends, item = self._words.found
        at = distinct(self._cut_words[:, None] - np.arange(length))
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
        return np.compress(~is_part, at)


def mine_terms(survey: Survey, judge: Judge, known: set[str]) -> list[MinedTerm]:
    """`known` holds terms to leave out, with their case folded."""
    miner = _Miner(survey.text, judge)
    tallies = {
        text: tally for length in range(1, LONGEST_TERM + 1) for text, tally in miner.tally(length).items()
    }
    nested = _nested_uses(tallies)
    spaced = {
        text: tally.occurrences
        for text, tally in tallies.items()
        if nested.get(tally.words, 0) < _NESTED * tally.occurrences and not tally.is_boilerplate
    }
    unspaced = unspaced_terms(survey.text, _least_documents(survey.text))
    pieces = [*judge.pieces(list(spaced)).tolist(), *judge.unspaced_pieces(list(unspaced))]
    scored = [
        MinedTerm(text, math.ceil(occurrences * (count - 1) * survey.scale))
        for (text, occurrences), count in zip([*spaced.items(), *unspaced.items()], pieces, strict=True)
    ]
    ranked: dict[str, MinedTerm] = {}
    for term in sorted(scored, key=lambda term: (-term.cost, term.text)):
        if term.cost > 0 and (key := fold_case(term.text)) not in known:
            ranked.setdefault(key, term)
    return list(ranked.values())[:MOST_TERMS]


def _goes_with_anything(words: Words) -> Mask:
    opening = words.found.item[:100_000]
    followers = np.bincount(distinct(opening[:-1] << 32 | opening[1:]) >> 32, minlength=len(words.spellings))
    common: Mask = words.counts >= _GRAMMAR_SHARE * words.counts.sum()
    return common & (followers >= _GRAMMAR_FOLLOWERS)


def _nested_uses(tallies: dict[str, _Tally]) -> dict[tuple[str, ...], int]:
    """For each run of words, the occurrences of the commonest longer candidate that holds it."""
    uses: dict[tuple[str, ...], int] = {}
    for tally in tallies.values():
        for length in range(1, len(tally.words)):
            for start in range(len(tally.words) - length + 1):
                part = tally.words[start : start + length]
                uses[part] = max(uses.get(part, 0), tally.occurrences)
    return uses


def _abbreviations(spellings: list[str], among: Mask) -> Mask:
    """Words with a capital after their first letter, unless they are other words of the text shouted."""
    written = set(spellings)
    found = np.zeros(len(spellings), bool)
    for index in np.flatnonzero(among).tolist():
        word = spellings[index]
        if word[0].isalpha() and word[1:] != word[1:].lower():
            found[index] = word.lower() not in written and word.capitalize() not in written
    return found
