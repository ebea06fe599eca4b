"""This module defines a corpus as training sees it: counted, and with its weight."""

from dataclasses import dataclass

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts


@dataclass(frozen=True)
class TrainingText:
    corpus: Corpus
    weight: float
    threshold: int
    """Documents whose hash is below this are held out."""
    counts: WordCounts
