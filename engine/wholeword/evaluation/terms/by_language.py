"""This module shortens a list of terms fairly. The command line imports it, so it runs no kernel."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Protocol, TypeVar


class InLanguage(Protocol):
    @property
    def language(self) -> str | None: ...


AnyTerm = TypeVar("AnyTerm", bound=InLanguage)


def first_of_each_language(terms: Sequence[AnyTerm], limit: int | None) -> list[AnyTerm]:
    """Keep `limit` terms in their order. The languages take turns, so that none crowds out another."""
    counters = defaultdict[str | None, "count[int]"](count)
    ranks = [next(counters[term.language]) for term in terms]
    return [terms[index] for index in sorted(sorted(range(len(terms)), key=ranks.__getitem__)[:limit])]
