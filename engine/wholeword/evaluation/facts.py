"""What the report needs to know about the run that made its subject."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from wholeword.corpus.corpus import Corpus
from wholeword.corpus.counting.word_counts import WordCounts
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.spec import ResolvedSpec
from wholeword.training.vocabulary import Vocabulary


@dataclass(frozen=True)
class TrainingFacts:
    spec: ResolvedSpec
    threshold: int
    """The first corpus's, as `corpus.holdout` gives it; 0 when nothing was held out."""
    counts: WordCounts
    """Of all the training text, unweighted."""
    vocabulary: Vocabulary
    smaller: Callable[[int], LoadedTokenizer] | None = None
    """The same run cut to a smaller size. It may be called from several threads."""
    reference: LoadedTokenizer | None = None
    base: LoadedTokenizer | None = None
    """The tokenizer that was extended."""
    warnings: Sequence[str] = ()
    other_corpora: Sequence[tuple[Corpus, int]] = ()
    """The rest of a blend, each with its own threshold."""
    dropped_words: int = 0
    """Words left out under `max_distinct_words`, if `counts` does not say so itself."""

    @property
    def fixed_entries(self) -> int:
        """How many of the first entries were not learned: special tokens and alphabet, or the whole base."""
        return int(self.base.tokenizer.get_vocab_size()) if self.base else self.vocabulary.fixed
