"""What training produces, before it is written in any format."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Merge(NamedTuple):
    left: str
    right: str
    result: str
    occurrences: int
    """How often the pair stood in the training text when it was merged."""
    score: float


@dataclass(frozen=True)
class Vocabulary:
    entries: list[str]
    """By id, spelled as in `tokenizer.json`: special tokens, the alphabet, then what was learned."""
    fixed: int
    """How many of the first entries are special tokens and alphabet."""
    merges: list[Merge] = field(default_factory=list)
    scores: list[float] | None = None
    """Unigram only: each entry's log probability."""
    terms: list[str] = field(default_factory=list)
    """Spellings of glossary terms that have an entry which no merge need lead to."""
    term_reasons: dict[str, str] = field(default_factory=dict)
    """For each glossary term that could not be given an entry, why."""
    warnings: list[str] = field(default_factory=list)
