"""This module finds a glossary's header: a row that does not look like the rows below it.

No single sign is enough. `Parkinson disease` has a capital as `Drug name` has, and `trade name` is a term of
law. So each cell earns points for the ways in which it differs from its column, and its wording adds to them.
"""

import re
from collections.abc import Collection, Sequence
from statistics import median

from wholeword.reading.glossaries.entries import is_abbreviation, is_code, is_number, share
from wholeword.reading.records.fields import canonical_name

TERM_NAMES = (
    *("term", "terms", "preferredterm", "headword", "keyword", "keywords"),
    *("terme", "término", "begriff"),
)
LIKELY_TERM_NAMES = ("word", "words", "phrase", "name", "text", "entry", "expression", "concept", "label")
CATEGORY_NAMES = (
    *("category", "categories", "type", "class", "group", "kind", "domain"),
    *("catégorie", "kategorie"),
)
OTHER_NAMES = ("id", "code", "definition", "description", "meaning", "notes", "count", "source")
NAME_NOUNS = ("name", "names", "term", "terms", "label", "synonym", "synonyms")
"""A heading that ends in one of these, as `Brand name` does, is above names of things."""
ABBREVIATION_NOUNS = ("abbreviation", "abbreviations", "abbr", "acronym", "acronyms")
_OTHER_NOUNS = {*CATEGORY_NAMES, *OTHER_NAMES, *LIKELY_TERM_NAMES, *ABBREVIATION_NOUNS, "form"}
_SUBJECTS = {"drug", "medication", "medicine", "diagnosis", "diagnoses", "condition", "procedure"}

SURE, DOUBTFUL = 2, 1
_DATA = -3
_ROWS_ABOVE = 5

TITLE = re.compile(
    r"(?=[A-Z].* )(?:.* Term|(?i:.*\b(?:terms|glossary|terminology|vocabulary|(?:term|word) ?list))\W*[\d\W]*"
    r"|(?i:glossary|list) of .*)"
)
_IDENTIFIER = re.compile(r"\w*(?:[^\W_]_[^\W_]|[a-z]{3}[A-Z][a-z]{2})\w*")
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+")


def last_word(heading: str) -> str:
    """Return the last word of `Drug name (INN)`, `drug_name` or `DrugName`, in lower case."""
    words = _WORD.findall(heading[:200].partition("(")[0])
    return str(words[-1]).lower() if words else ""


def find_header(rows: list[list[str]], wanted: Collection[str], is_list: bool) -> int | None:
    """Return the header's index. `wanted` holds the headings that the user named, if any."""
    widths = list(map(len, rows))
    usual = max(set(widths), key=lambda width: (widths.count(width), width))
    wide = [index for index, width in enumerate(widths) if width >= min(usual, 2)][: _ROWS_ABOVE + 1]
    for index in wide:
        names = set(map(canonical_name, rows[index]))
        if not names.isdisjoint(wanted):
            return index
        # In a list of terms, `term` may well be one. What stands above a header has a capital.
        if index and all(cell[:1].islower() for cell in rows[index - 1]):
            break
        if not names.isdisjoint(TERM_NAMES) and not _is_a_value(rows[index:]):
            return index
    first, *later = [index for index in wide if widths[index] >= usual] or wide
    if usual == 1 and later and TITLE.fullmatch(rows[first][0][:200]):
        first, *later = later
    points = {index: header_points(rows[index:], is_list) for index in (first, *later)}
    # Details of the export may stand above the header, and be as wide as it is.
    best = max(points, key=lambda index: points[index] if index == first or points[index] > SURE else 0)
    best = best if usual > 1 and points[first] > 0 else first
    return best if points[best] >= SURE else None


def _is_a_value(rows: list[list[str]]) -> bool:
    """Say whether the first row's `Term` comes again in other rows, as in a column for the kind of entry."""
    first, *below = rows
    cells = {(at, cell) for at, cell in enumerate(first) if canonical_name(cell) in TERM_NAMES}
    return sum(row != first and not cells.isdisjoint(enumerate(row)) for row in below) > 1


def header_points(rows: Sequence[Sequence[str]], is_list: bool) -> int:
    """Rate the first row as the header of the others. A list in plain text rarely has one."""
    first, below = rows[0], [row for row in rows[1:] if row != rows[0] or len(row) == 1]
    columns = [[row[at][:200] for row in below if at < len(row) and row[at]] for at in range(len(first))]
    # pandas numbers the columns that have no names.
    if list(filter(None, first)) == list(map(str, range(sum(map(bool, first))))):
        return SURE if any(share(is_code, column) < 0.5 for column in columns) else 0
    pairs = [(cell[:200], column) for cell, column in zip(first, columns, strict=True)]
    points = sum(_cell_points(cell, column, is_list, len(first) > 1) for cell, column in pairs)
    if len(first) == 1 and points > 0 and len(keys := [each.casefold() for each in columns[0]]) > 3:
        points += (keys == sorted(keys)) * (1 if first[0].casefold() > keys[0] else -1)
    return points


def _cell_points(cell: str, below: list[str], is_list: bool, has_neighbours: bool) -> int:
    if not cell:
        return SURE if share(is_number, below) == 1 else 0
    if cell.casefold() in map(str.casefold, below) or is_number(cell):
        return _DATA
    if is_code(cell) and _pattern(cell)[:2] in {_pattern(each)[:2] for each in below}:
        return _DATA
    points = _wording_points(cell) + (_case_points(cell, below, is_list) if len(below) > 1 else 0)
    if below and share(is_code, below) >= 0.9:
        points += DOUBTFUL if cell.isupper() and not has_neighbours else SURE
    if has_neighbours and len(below) > 2:
        words, own = [len(each.split()) for each in below], len(cell.split())
        points += 2 * len(set(below)) <= len(below) + 1
        points += (own <= 2 and median(words) >= 5) or own > 1 == max(words)
        points += cell.isascii() and not share(str.isascii, below)
    return points


def _pattern(code: str) -> str:
    return re.sub(r"\d", "9", re.sub(r"[^\W\d]", "A", code))


def _wording_points(cell: str) -> int:
    word = last_word(cell)
    if canonical_name(cell) in (*TERM_NAMES, *LIKELY_TERM_NAMES):
        return SURE
    if word in NAME_NOUNS:
        return DOUBTFUL if cell.islower() and " " in cell else SURE
    if not _SUBJECTS.isdisjoint((cell.lower(), cell.lower().removesuffix("s"))):
        return DOUBTFUL if cell.islower() else SURE
    return word in _OTHER_NOUNS


def _case_points(cell: str, below: list[str], is_list: bool) -> int:
    if _IDENTIFIER.fullmatch(cell) and not share(_IDENTIFIER.fullmatch, below):
        return SURE
    if share(is_abbreviation, below) >= 0.8 and not is_abbreviation(cell):
        return DOUBTFUL if is_list and cell.islower() else SURE
    if cell.isupper():
        return not share(str.isupper, below)
    if not cell[0].isupper() or share(lambda each: each[:2].istitle() and each[1:2].islower(), below) > 0.1:
        return 0
    is_alone = share(lambda each: each[0].islower(), below) == 1 and len(below) > 2
    return SURE if is_alone and " " not in cell and not is_list else DOUBTFUL
