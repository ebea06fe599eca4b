"""This module holds what the report needs to know about the training run that made its first tokenizer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.privacy.screen import Screen
from wholeword.spec import ResolvedSpec
from wholeword.training.vocabulary import Vocabulary


@dataclass(frozen=True)
class TrainingFacts:
    spec: ResolvedSpec
    threshold: int
    """This is the first corpus's holdout threshold (see `corpus.holdout`), or 0 if nothing was held out."""
    counts: WordCounts
    """These are the unweighted word counts of all the training text."""
    vocabulary: Vocabulary
    smaller: Callable[[int], LoadedTokenizer] | None = None
    """This truncates the trained vocabulary to a given size. It may be called from several threads."""
    reference: LoadedTokenizer | None = None
    base: LoadedTokenizer | None = None
    """This is the tokenizer that was extended or trimmed."""
    warnings: Sequence[str] = ()
    other_corpora: Sequence[tuple[Corpus, int]] = ()
    """These are the other training corpora, each with its own holdout threshold."""
    screen: Screen = field(default_factory=Screen)

    @property
    def is_trimmed(self) -> bool:
        return self.base is not None and len(self.vocabulary.entries) < self.base.tokenizer.get_vocab_size()

    @property
    def smallest_size(self) -> int:
        """Count the entries that a smaller vocabulary would have to keep."""
        return self.vocabulary.fixed if self.is_trimmed else self.fixed_entries

    @property
    def fixed_entries(self) -> int:
        """Count the first entries, which were not learned: special tokens and alphabet, or the base."""
        return int(self.base.tokenizer.get_vocab_size()) if self.base else self.vocabulary.fixed
