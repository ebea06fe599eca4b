"""This module finds the identifiers that their shape gives away: numbers, dates and addresses."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

Shape = Literal["number", "date", "address"]

LETTERS = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\u0900-\u0963\u0970-\u0dff])+")
"""This finds words. Python's letters lack the accents, and the vowel signs of the Indic scripts."""


class Found(NamedTuple):
    start: int
    end: int
    shape: Shape


_MONTH = "(?i:jan|feb|m[aä]r|a[pvb]r|ma[iy]|ju[nli]|aug|sep|o[ck]t|nov|d[eéi][cz])[a-zé]{0,6}"
_STREET = "(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Way|Place|Terrace|Close|Square)"
_SHAPES: dict[Shape, list[str]] = {
    "date": [
        *(rf"\d\d?{mark}\d\d?{mark}(?:\d\d){{1,2}}\b" for mark in ("-", "/", r"\.")),  # 5/3/1961
        r"\d{4}[-./]\d\d?[-./]\d\d?(?!\d)",  # 1961-03-05
        r"\d\d?(?:st|nd|rd|th)?, (?:19|20)\d\d\b",  # March 5, 1961
        rf"\d\d?(?:st|nd|rd|th|\.)?[- ]{_MONTH}\.?[- ]\d{{4}}\b",  # 5 March 1961
    ],
    "address": [
        rf"\d{{1,5}} (?:[A-Z][\w'.]{{0,30}} ){{1,3}}{_STREET}\b",  # 12 Maple Street
        r"(?<=[A-Z])\d[A-Z\d]? \d[A-Z]{2}\b",  # SW1A 1AA
    ],
    "number": [
        *(rf"\d{{2,5}}(?:{mark}\d{{2,5}}){{2,9}}" for mark in ("-", "/", r"\.", " ")),  # 078-05-1120
        r"\d{3}\) ?\d{3}[- ]\d{4}",  # (202) 555-0143
        r"\d{3,4}[- ](?!19|20)\d{3}[1-9]",  # 555-0143, but not 100-1000
        r"(?<!\d\.)\d{5}",  # 4839201, but not 0.00012
        r"(?:(?<=[A-Z])|(?<=[A-Z]-))\d{4}",  # K4839
        r"\d\d[A-Z]{1,4}\d\d",  # AB48CD39
    ],
}
_FROM_A_DIGIT = "|".join(f"(?P<{shape}>{'|'.join(patterns)})" for shape, patterns in _SHAPES.items())
# The search is quick only if a pattern starts with a plain character. So it finds the first digit of a
# number, and then steps back to try the shapes.
_NUMERIC = re.compile(rf"\d(?<!\d\d)(?<=(?={_FROM_A_DIGIT}).)")
_ONLINE = [re.compile(sign) for sign in (r"@(?<=\w@)[^\W\d]", r"://\w", r"www\.\w")]

# These letters end before the scripts that have no spaces, where a match would spread over a sentence.
_LETTERS = "0-9A-Za-z\u00c0-\u052f_"
_CODE = re.compile(rf"(?:-?[{_LETTERS}\d])*")
_LINK = re.compile(rf"(?:[-+.@/:%?=&~#']{{0,3}}[{_LETTERS}])*")
_LONGEST = 256


def find_identifiers(text: str) -> Iterator[Found]:
    """Yield the identifiers, with all the letters and digits that touch them. They may overlap."""
    for match in _NUMERIC.finditer(text):
        shape = cast(Shape, match.lastgroup)
        yield _widened(text, *match.span(shape), _CODE, shape)
    for sign in _ONLINE:
        for match in sign.finditer(text):
            yield _widened(text, *match.span(), _LINK, "address")


def _widened(text: str, start: int, end: int, touching: re.Pattern[str], shape: Shape) -> Found:
    before = touching.match(text[max(start - _LONGEST, 0) : start][::-1])
    after = touching.match(text[end : end + _LONGEST])
    assert before and after
    return Found(start - before.end(), end + after.end(), shape)
