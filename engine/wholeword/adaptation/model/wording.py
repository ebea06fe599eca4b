"""This module keeps the lists in warnings short."""

from collections.abc import Iterable

_MOST_LISTED = 6


def list_some(names: Iterable[str]) -> str:
    ordered = sorted(set(names))
    rest = len(ordered) - _MOST_LISTED
    return ", ".join(ordered[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")
