"""A tokenizer that was just trained or extended, with what it was made from."""

from collections.abc import Callable
from dataclasses import dataclass

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.spec import Spec
from wholeword.training.text import TrainingText
from wholeword.training.vocabulary import Vocabulary


@dataclass(frozen=True)
class Trained:
    spec: Spec
    """In an extension, with `algorithm` and `merge_rule` as the base decided them."""
    tokenizer: LoadedTokenizer
    vocabulary: Vocabulary
    texts: list[TrainingText]
    smaller: Callable[[int], LoadedTokenizer]
    """The same tokenizer cut to fewer entries in all, but never below its base."""
