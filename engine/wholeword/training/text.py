"""A corpus as training sees it."""

from dataclasses import dataclass

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts


@dataclass(frozen=True)
class TrainingText:
    corpus: Corpus
    weight: float
    threshold: int
    """Documents that hash below it are held out."""
    counts: WordCounts
