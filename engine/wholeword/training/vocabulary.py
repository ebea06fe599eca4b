"""This module defines what training produces, before it is written in any format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Merge(NamedTuple):
    left: str
    right: str
    result: str
    occurrences: int
    """The pair occurred this many times in the training text when it was merged."""
    score: float


@dataclass(frozen=True)
class MergeList:
    """The merges are kept in order, in a column for each field, since most runs never read them singly."""

    lefts: Sequence[str] = ()
    rights: Sequence[str] = ()
    results: Sequence[str] = ()
    occurrences: Sequence[int] = ()
    scores: Sequence[float] = ()

    @classmethod
    def of(cls, merges: Iterable[Merge]) -> "MergeList":
        return cls(*zip(*merges, strict=True))

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[Merge]:
        return map(Merge, self.lefts, self.rights, self.results, self.occurrences, self.scores)

    def pairs(self) -> Iterator[tuple[str, str]]:
        return zip(self.lefts, self.rights, strict=True)


@dataclass(frozen=True)
class Vocabulary:
    entries: list[str]
    """Special tokens come first, then the alphabet, then what was learned, all spelled as in the file."""
    fixed: int
    """The special tokens and the alphabet take this many of the first entries."""
    merges: MergeList = field(default_factory=MergeList)
    scores: list[float] | None = None
    """In Unigram, these are the entries' log probabilities."""
    terms: list[str] = field(default_factory=list)
    """These spellings of glossary terms have the last entries, which no merge leads to."""
    isolated: list[str] = field(default_factory=list)
    """The pre-tokenizer must make each of these spellings of glossary terms a word of its own."""
    term_reasons: dict[str, str] = field(default_factory=dict)
    """This gives the reason for each glossary term that got no entry."""
    language_weights: dict[str, float] = field(default_factory=dict)
    """`balance` multiplied each language's counts by these."""
    warnings: list[str] = field(default_factory=list)

    def has_unmerged_entries(self) -> bool:
        learned = self.entries[self.fixed :]
        return learned != self.merges.results and len(learned) > len(set(self.merges.results))

    def truncated_to(self, size: int) -> "Vocabulary":
        """Truncate the vocabulary. Keep the first learned entries and the first terms, in proportion."""
        budget, added = max(size - self.fixed, 0), len(self.entries) - self.fixed
        if budget >= added:
            return self
        terms, first_term = len(self.terms) * budget // added, len(self.entries) - len(self.terms)
        ids = [*range(self.fixed + budget - terms), *range(first_term, first_term + terms)]
        entries = [self.entries[index] for index in ids]
        known, lost = set(entries), set(self.terms[terms:])
        return replace(
            self,
            entries=entries,
            merges=MergeList.of(merge for merge in self.merges if known.issuperset(merge[:3])),
            scores=self.scores and [self.scores[index] for index in ids],
            terms=self.terms[:terms],
            isolated=[spelling for spelling in self.isolated if spelling not in lost],
        )
