"""This module lets a list of terms stand in for a corpus, and recognises a corpus that is such a list.

Measured as text, a list misleads. No term has the space that a sentence would put before it, and a line end
costs a token under some tokenizers and none under others.
"""

from collections.abc import Sequence

import numpy as np

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.shards import Document, Shard
from wholeword.corpus.summary import CorpusSummary
from wholeword.evaluation.text.sample_text import TermText

_FEWEST_TERMS = 3
_CHECKED_LINES = 2000
_MOST_WORDS, _MOST_MEAN_WORDS = 8, 4
_UNSPACED_WORD = 3.5
"""In a script without spaces, this many characters count as a word."""
_LONGEST_WORD = 60
_SHARE_OF_LINES, _SHARE_DISTINCT = 0.9, 0.75
_SENTENCE_ENDS = tuple(".!?:;,{}。！？、，।؟")


class TermList(Corpus):
    """Each document of this corpus is one term."""


def term_list(name: str, terms: Sequence[str]) -> TermList:
    shard = Shard.of(map(Document, terms))
    summary = CorpusSummary(documents=len(shard), bytes=len(shard.text), shards=1, digest="", languages={})
    return TermList(name, summary, lambda index: shard)


def listed_terms(corpus: Corpus) -> list[str]:
    """Return the lines of the first shard if the corpus looks like a list of terms, and otherwise none."""
    if not corpus.summary.shards:
        return []
    first, last = corpus.load_shard(0), corpus.summary.shards - 1
    lines = _lines(first)
    # A record of several short lines is a form or a note.
    if len(lines) > 2 * len(first) and any(file.document == "record" for file in corpus.summary.files):
        return []
    is_list = _are_terms(lines) and (not last or _are_terms(_lines(corpus.load_shard(last))))
    return [" ".join(line.split()) for line in lines] if is_list else []


def _lines(shard: Shard) -> list[str]:
    return [line.rstrip() for document in shard for line in document.text.splitlines() if line.strip()]


def _are_terms(lines: list[str]) -> bool:
    """Say whether nearly all lines are short, different from each other, and neither sentences nor code."""
    checked = lines[:: len(lines) // _CHECKED_LINES + 1]
    if len(checked) < _FEWEST_TERMS or len(set(checked)) < _SHARE_DISTINCT * len(checked):
        return False
    cut = [line[: _MOST_WORDS * _LONGEST_WORD] for line in checked]
    lengths, spaced = np.array(list(map(len, cut))), np.array([len(line.split()) for line in cut])
    words = np.where(TermText(cut).is_unspaced, lengths / _UNSPACED_WORD, spaced)
    is_plain = np.array([not line[0].isspace() and not line.endswith(_SENTENCE_ENDS) for line in checked])
    is_term = is_plain & (words <= _MOST_WORDS) & (lengths <= _LONGEST_WORD * spaced)
    return bool(is_term.mean() >= _SHARE_OF_LINES and words.mean() <= _MOST_MEAN_WORDS)
