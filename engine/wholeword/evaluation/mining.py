"""Terms for a corpus that has no glossary, ranked by what they cost under a general tokenizer.

No word list is involved. What the general tokenizer cuts is rare in general text; what many documents use
belongs to the domain and not to one author; words that mostly come together are one term.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wholeword.corpus.characters import LETTER, MARK, NUMBER, UNSPACED
from wholeword.corpus.term_matching import fold_case
from wholeword.evaluation.jargon import SHORTEST_JARGON, Judge, is_plain
from wholeword.evaluation.sampling import Survey
from wholeword.evaluation.spans import distinct, label_spans, slices
from wholeword.evaluation.text import Text, Words
from wholeword.kernels import I64, Mask

MOST_TERMS = 2000
LONGEST_TERM = 4
"""In words."""

_LONGEST_WORD, _LONGEST_RUN = 48, 16
_RUN_OF_ONE_SCRIPT = re.compile("[\u30a1-\u30fa\u30fc]{3,}|[\u4e00-\u9fff]{3,}")
"""Katakana or Han."""
_GRAMMAR_LETTERS, _GRAMMAR_SHARE, _GRAMMAR_FOLLOWERS = 5, 0.002, 4
"""A word this short and common, with this many different words after it, neither starts nor ends a term."""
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
    words: tuple[str, ...]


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
        kept &= self._content[members].sum(axis=1) >= length - 1
        texts = slices(self._text.joined, starts[first[kept]], ends[first[kept] + length - 1])
        rows = zip(texts, occurrences[kept].tolist(), members[kept].tolist(), strict=True)
        spellings = self._words.spellings
        return {text: _Tally(count, tuple(spellings[word] for word in row)) for text, count, row in rows}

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
        # This leaves out the parts of addresses and paths, and the two halves of contractions.
        before, last = self._text.points[starts[at] - 1], ends[at + length - 1]
        runs_on = self._text.classes.take(last + 1, mode="clip") & (LETTER | MARK | NUMBER) != 0
        is_part = np.isin(before, list(map(ord, "./@_'’\\:=")))
        is_part |= runs_on & np.isin(self._text.points[last], list(map(ord, ".@_'’:=")))
        return np.compress(~is_part, at)


def mine_terms(survey: Survey, judge: Judge, known: set[str]) -> list[MinedTerm]:
    """`known` holds terms to leave out, with their case folded."""
    miner = _Miner(survey.text, judge)
    tallies = {
        text: tally for length in range(1, LONGEST_TERM + 1) for text, tally in miner.tally(length).items()
    }
    tallies |= _unspaced_runs(survey.text)
    nested = _nested_uses(tallies)
    terms = [
        text for text, tally in tallies.items() if nested.get(tally.words, 0) < _NESTED * tally.occurrences
    ]
    scored = []
    for text, pieces in zip(terms, judge.pieces(terms).tolist(), strict=True):
        tally = tallies[text]
        scored.append(MinedTerm(text, math.ceil(tally.occurrences * (pieces - 1) * survey.scale)))
    ranked: dict[str, MinedTerm] = {}
    for term in sorted(scored, key=lambda term: (-term.cost, term.text)):
        if term.cost > 0 and (key := fold_case(term.text)) not in known:
            ranked.setdefault(key, term)
    return list(ranked.values())[:MOST_TERMS]


def _unspaced_runs(text: Text) -> dict[str, _Tally]:
    """Without spaces, only a change of script or a punctuation mark shows where a term starts and ends."""
    if not (text.classes & UNSPACED).any():
        return {}
    occurrences: Counter[str] = Counter()
    documents: Counter[str] = Counter()
    for document in text.documents:
        runs = [run for run in _RUN_OF_ONE_SCRIPT.findall(document) if len(run) <= _LONGEST_RUN]
        occurrences.update(runs)
        documents.update(set(runs))
    least = _least_documents(text)
    spread = (run for run, count in documents.items() if count >= least and occurrences[run] > 1)
    return {run: _Tally(occurrences[run], (run,)) for run in spread}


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
