"""This module defines what every glossary format yields, and the shapes by which cells are told apart."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_NUMBER = re.compile(r"[\d\s.,:/+%-]+|[\d.,]+ ?(?:[mµμk]|mc)?[glL](?:/\w+)?")
_CODE = re.compile(
    r"(?=.*\d.*\d)(?:[A-Za-z]*[:_-]?\d[\dA-Z.:+-]*|[A-Z\d.]{3,}|[\da-f-]{32,36})|(?:https?://|urn:)\S+"
)
_LONGEST_CODE = 200
_LONGEST_ABBREVIATION = 10


class Entry(NamedTuple):
    term: str
    category: str | None
    position: str


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_code(cell: str) -> bool:
    """Say whether this is a number, a date, an address, or a code such as `I21.9` or `HP:0001250`."""
    return is_number(cell) or (len(cell) <= _LONGEST_CODE and bool(_CODE.fullmatch(cell)))


def is_abbreviation(cell: str) -> bool:
    """Say whether this is short and has at least as many capitals as small letters, as `HbA1c` has."""
    if len(cell) > _LONGEST_ABBREVIATION or " " in cell:
        return False
    return sum(map(str.isupper, cell)) >= max(2, sum(map(str.islower, cell)))


def share(test: Callable[[str], object], cells: Sequence[str]) -> float:
    """Return the share of the cells that pass the test."""
    return sum(bool(test(cell)) for cell in cells) / max(1, len(cells))
