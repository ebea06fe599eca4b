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
from wholeword.evaluation.jargon import SHORTEST_JARGON, Judge, is_plain
from wholeword.evaluation.sampling import Survey
from wholeword.evaluation.spans import label_spans, slices
from wholeword.evaluation.text import Text
from wholeword.kernels import I64, Mask

MOST_TERMS = 2000
LONGEST_TERM = 4
"""In words."""

_LONGEST_WORD = 48
_FUNCTION_WORD_SHARE = 0.002
"""A short word that makes up this much of a corpus is grammar, and neither starts nor ends a term."""
_FUNCTION_WORD_LETTERS = 5
_COHESION = 0.25
"""The least geometric mean, over a phrase's words, of the share of each one's uses that is in the phrase."""
_NESTED = 0.7
"""A term with this share of its uses inside a longer one is only a part of that."""


class MinedTerm(NamedTuple):
    text: str
    cost: int
    """Estimated for the whole corpus."""


@dataclass
class _Tally:
    occurrences: int
    documents: int
    words: tuple[str, ...]


class _Miner:
    def __init__(self, text: Text, judge: Judge) -> None:
        self._text, self._words = text, text.words
        self._document = text.document_at(self._words.found.starts)
        # One document proves nothing about a domain, unless the corpus has hardly any more.
        self._least_documents = 1 if len(text.starts) < 10 else 2 if len(text.starts) < 200 else 3
        self._least_occurrences = max(2, self._least_documents)
        spellings, counts = self._words.spellings, self._words.counts
        lengths = np.array(list(map(len, spellings)), np.int64)
        frequent = (counts >= self._least_occurrences) & (lengths <= _LONGEST_WORD)
        plain, abbreviation = is_plain(spellings), _abbreviations(spellings, frequent)
        self._usable = frequent & (plain | abbreviation)
        is_grammar = (lengths <= _FUNCTION_WORD_LETTERS) & (
            counts >= max(_FUNCTION_WORD_SHARE * counts.sum(), 5)
        )
        self._content = self._usable & ~is_grammar & (lengths > 2)
        self._stands_alone = self._content & (lengths >= SHORTEST_JARGON)
        asked = np.flatnonzero(self._stands_alone)
        self._is_cut = np.zeros(len(spellings), bool)
        self._is_cut[asked] = judge.pieces([spellings[index] for index in asked.tolist()]) > 1

    def tally(self, length: int) -> dict[str, _Tally]:
        """Candidates of this many words."""
        starts, ends, item = self._words.found
        at = self._places(length)
        labels = label_spans(self._text.points, starts[at], ends[at + length - 1])
        occurrences = np.bincount(labels.of_span, minlength=len(labels.first))
        in_documents = np.unique(labels.of_span << 32 | self._document[at]) >> 32
        documents = np.bincount(in_documents, minlength=len(labels.first))
        first = at[labels.first]
        members = item[first[:, None] + np.arange(length)]
        # Grammar inside a phrase says nothing about how tightly its other words hold together.
        shares = np.log(occurrences[:, None] / self._words.counts[members]) * self._content[members]
        cohesion = np.exp(shares.sum(axis=1) / self._content[members].sum(axis=1))
        kept = (occurrences >= self._least_occurrences) & (documents >= self._least_documents)
        kept &= (cohesion >= _COHESION) | (length == 1)
        kept &= self._content[members].sum(axis=1) >= length - 1
        texts = slices(self._text.joined, starts[first[kept]], ends[first[kept] + length - 1])
        rows = zip(
            texts, occurrences[kept].tolist(), documents[kept].tolist(), members[kept].tolist(), strict=True
        )
        spellings = self._words.spellings
        return {
            text: _Tally(count, spread, tuple(spellings[i] for i in row)) for text, count, spread, row in rows
        }

    def _places(self, length: int) -> I64:
        """The first words of runs that could be a term: joined by spaces or hyphens, and one of them cut."""
        starts, ends, item = self._words.found
        cut = np.flatnonzero(self._is_cut[item])
        at = np.unique(cut[:, None] - np.arange(length))
        at = at[(at >= 0) & (at + length <= len(item))]
        at = at[self._content[item[at]] & self._content[item[at + length - 1]]]
        for step in range(1, length):
            gap = ends[at + step - 1]
            joined = (starts[at + step] == gap + 1) & np.isin(self._text.points[gap], [ord(" "), ord("-")])
            at = at[joined & self._usable[item[at + step]]]
        # This leaves out the parts of addresses and paths, and the two halves of contractions.
        before, last = self._text.points[starts[at] - 1], ends[at + length - 1]
        runs_on = self._text.classes.take(last + 1, mode="clip") & (LETTER | MARK | NUMBER) != 0
        is_part = np.isin(before, list(map(ord, "./@_'’\\:=")))
        is_part |= runs_on & np.isin(self._text.points[last], list(map(ord, ".@_'’:=")))
        return at[~is_part]


def mine_terms(survey: Survey, judge: Judge, known: set[str]) -> list[MinedTerm]:
    """`known` holds terms to leave out, with their case folded."""
    miner = _Miner(survey.text, judge)
    tallies = {
        text: tally for length in range(1, LONGEST_TERM + 1) for text, tally in miner.tally(length).items()
    }
    nested = _nested_uses(tallies)
    terms = [
        text for text, tally in tallies.items() if nested.get(tally.words, 0) < _NESTED * tally.occurrences
    ]
    scored = []
    for text, pieces in zip(terms, judge.pieces(terms).tolist(), strict=True):
        tally = tallies[text]
        scored.append(MinedTerm(text, math.ceil(tally.occurrences * (pieces - 1) * survey.scale)))
    distinct: dict[str, MinedTerm] = {}
    for term in sorted(scored, key=lambda term: (-term.cost, term.text)):
        if (key := fold_case(term.text)) not in known:
            distinct.setdefault(key, term)
    return list(distinct.values())[:MOST_TERMS]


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
