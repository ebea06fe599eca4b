"""What training produces, before it is written in any format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple


class Merge(NamedTuple):
    left: str
    right: str
    result: str
    occurrences: int
    """How often the pair stood in the training text when it was merged."""
    score: float


@dataclass(frozen=True)
class MergeList:
    """Merges in order, as a column for each field, since most runs never need them one by one."""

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
    """By id, spelled as in `tokenizer.json`: special tokens, the alphabet, then what was learned."""
    fixed: int
    """How many of the first entries are special tokens and alphabet."""
    merges: MergeList = field(default_factory=MergeList)
    scores: list[float] | None = None
    """Unigram only: each entry's log probability."""
    terms: list[str] = field(default_factory=list)
    """Spellings of glossary terms that have an entry which no merge leads to. They are the last entries."""
    isolated: list[str] = field(default_factory=list)
    """Spellings of glossary terms that the split must make words of their own."""
    term_reasons: dict[str, str] = field(default_factory=dict)
    """For each glossary term that could not be given an entry, why."""
    language_weights: dict[str, float] = field(default_factory=dict)
    """What `balance` multiplied each language's counts by."""
    warnings: list[str] = field(default_factory=list)

    def has_unmerged_entries(self) -> bool:
        learned = self.entries[self.fixed :]
        return learned != self.merges.results and len(learned) > len(set(self.merges.results))

    def cut_to(self, size: int) -> "Vocabulary":
        """The first of the learned entries and of the terms, in the same proportion as now."""
        room, added = max(size - self.fixed, 0), len(self.entries) - self.fixed
        if room >= added:
            return self
        terms, first_term = len(self.terms) * room // added, len(self.entries) - len(self.terms)
        ids = [*range(self.fixed + room - terms), *range(first_term, first_term + terms)]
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
