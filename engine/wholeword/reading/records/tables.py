"""This module turns rows of cells into records. It finds the header, and the sheets that hold the data."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise, repeat, takewhile

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.workbooks import Sheet
from wholeword.reading.records.documents import Records
from wholeword.reading.records.fields import canonical_name, is_prose, looks_like_name

Rows = list[tuple[int, list[str]]]

_ROWS_SEARCHED = 50
_TITLE_ROWS = 5
_CHARACTERS_SEARCHED = 16 << 20
_CODE_FENCE = re.compile(r"```\w*")
_NUMERIC = re.compile(r"[\d\s.,:/+-]+")
_CODE = re.compile(r"[A-Za-z]{0,10}[_ -]?\d[\d\s.,:/+TZ-]*")


@dataclass(frozen=True)
class HeaderNames:
    """These canonical column names mark a row as the header."""

    sure: Collection[str]
    likely: Collection[str]
    find: Callable[[list[list[str]]], int | None] | None = None
    """If this is set, it finds the header among the first rows, in place of the usual rule."""


class Table:
    """A table has rows and perhaps a header. Columns without a name are called `1`, `2` and so on."""

    def __init__(self, groups: Iterable[Rows], names: HeaderNames) -> None:
        self._groups = (_filled(rows) for rows in groups)
        self._first: Rows = []
        characters = 0
        for rows in self._groups:
            self._first += rows
            characters += sum(len(cell) for _, row in rows for cell in row)
            if len(self._first) >= _ROWS_SEARCHED or characters > _CHARACTERS_SEARCHED:
                break
        start = [row for _, row in self._first[:_ROWS_SEARCHED]]
        find = names.find or partial(_find_header, names=names)
        index = find(start) if start else None
        if index is None and names.find:
            index = _header_below_title(self._first[:_ROWS_SEARCHED], find)
        above = _title_length(self._first) if index is None else index
        self.header_number, self.header = (0, []) if index is None else self._first[index]
        self.rows_above = [number for number, _ in self._first[:above]]
        self.width = len(self.header) or max(map(len, start), default=0)
        self.is_sure = any(canonical_name(cell) in names.sure for cell in self.header)
        self._first = self._first[above + bool(self.header) :]
        is_found = self.is_sure or names.find is not None
        self._is_certain = is_found or _differs_from_rows(self.header, start[above + 1 :], names)

    def note_header(self, file: OpenFile, unit: str) -> None:
        file.note("header", "A row was taken for the header", f"{unit} {self.header_number:,}")

    def records(self, file: OpenFile, unit: str) -> Iterator[Records]:
        for number in self.rows_above:
            file.note("above_table", "Rows above the table were left out", f"{unit} {number:,}")
        if len(self.header) == 1 and not self.is_sure:
            self.note_header(file, unit)
        # A long cell of a row that may be data is someone's text, so its column goes by its number.
        keys = column_keys(
            [cell if self._is_certain or looks_like_name(cell) else "" for cell in self.header]
        )
        # The first record names every column. Filling up all would multiply short rows by a wide header.
        padding: Iterable[str] = repeat("")
        for rows in chain([self._first], self._groups):
            records: Records = []
            for number, row in rows:
                if len(row) > len(keys):
                    # In a text file, cells beyond the header mean that a separator in the text split it.
                    if self.header and unit == "line":
                        file.fault("broken_record", f"{unit} {number:,}")
                        continue
                    keys += map(str, range(len(keys) + 1, len(row) + 1))
                if len(row) == 1 or row != self.header:
                    records.append((number, dict(zip(keys, chain(row, padding), strict=False))))
                    padding = ()
            yield records


def tables_of_workbook(
    file: OpenFile, sheets: Sequence[Sheet], names: HeaderNames
) -> Iterator[tuple[Table, str]]:
    """Yield the main sheet and those like it, each with the name for its rows. The others get a note."""
    headers = {}
    for sheet in sheets:
        table = Table(sheet.rows(), names)
        if table.width:
            headers[sheet] = table.is_sure, set(map(canonical_name, table.header)) or table.width
    main = max(headers, key=lambda sheet: (headers[sheet][0], sheet.filled_cells), default=None)
    for sheet, (is_sure, header) in headers.items():
        if is_sure or (main and header == headers[main][1]):
            yield Table(sheet.rows(), names), f"sheet {sheet.number}, row" if len(sheets) > 1 else "row"
        else:
            file.note("sheet_left_out", "Sheets with other columns were left out", f"sheet {sheet.number}")


def _filled(rows: Rows) -> Rows:
    """Trim the cells, and drop empty rows and the empty cells at the end of a row."""
    filled = []
    for number, row in rows:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (len(cells) == 1 and _CODE_FENCE.fullmatch(cells[0])):
            filled.append((number, cells))
    return filled


def _title_length(rows: Rows) -> int:
    """Count the title rows of a table without a header: comments, or single cells above an empty row."""
    if comments := len(list(takewhile(lambda row: row[1][0].startswith("# "), rows[:-1]))):
        return comments
    for length, ((number, row), (next_number, _)) in enumerate(pairwise(rows[: _TITLE_ROWS + 1]), 1):
        if len(row) > 1:
            break
        if next_number > number + 1:
            below = [len(row) for _, row in rows[length:_ROWS_SEARCHED]]
            return length if min(below) > 1 else 0
    return 0


def _header_below_title(rows: Rows, find: Callable[[list[list[str]]], int | None]) -> int | None:
    """In a single column, only an empty row or `#` sets a title apart from the header below it."""
    numbers, cells = [number for number, _ in rows], [row for _, row in rows]
    for index in range(1, min(len(rows) - 1, _TITLE_ROWS + 1)):
        is_apart = numbers[index] > numbers[index - 1] + 1 or cells[index - 1][0].startswith("# ")
        if is_apart and not cells[index][0].startswith("# "):
            is_above_rows = numbers[index + 1] == numbers[index] + 1
            return index if is_above_rows and find(cells[index:]) == 0 else None
    return None


def _find_header(rows: list[list[str]], names: HeaderNames) -> int | None:
    widths = [sum(map(bool, row)) for row in rows]
    usual = max(Counter(widths).items(), key=lambda item: (item[1], item[0]))[0]
    for known in (names.sure, names.likely):
        for index, row in enumerate(rows):
            is_named = any(canonical_name(cell) in known for cell in row)
            if is_named and is_header_like(row) and _may_be_header(index, widths, usual, known is names.sure):
                return index
    first = next(index for index, width in enumerate(widths) if width >= usual)
    for index, row in enumerate(rows[: first + 1]):
        if any(canonical_name(cell) in names.sure and not looks_like_name(cell) for cell in row):
            return index
    if usual > 1 and _differs_from_rows(rows[first], rows[first + 1 :], names):
        return first
    is_data = len(rows) == first + 1 or (usual == 1 and is_prose(rows[first][0]))
    return first if not is_data and is_header_like(rows[first]) else None


def _may_be_header(index: int, widths: list[int], usual: int, is_sure: bool) -> bool:
    """What stands above a header is narrower than it, or little: a title, or details of the export."""
    as_wide = sum(width >= widths[index] for width in widths[:index])
    return widths[index] >= (min(usual, 2) if is_sure else usual) and as_wide <= (5 if is_sure else 0)


def _differs_from_rows(header: list[str], rows: list[list[str]], names: HeaderNames) -> bool:
    """Say whether a row is a header however long its cells are, as the questions of a survey are."""
    if len(rows) < 2 or any(_NUMERIC.fullmatch(cell) for cell in header):
        return False
    for column, heading in enumerate(header):
        below = [row[column] for row in rows if len(row) > column and row[column]]
        if heading and len(below) > 1 and heading not in below:
            is_above_codes = not any(map(str.isdigit, heading)) and all(map(_CODE.fullmatch, below))
            is_question = heading.endswith("?") and not any("?" in cell for cell in below)
            is_named = canonical_name(heading) in (*names.sure, "id")
            if (
                is_above_codes
                or is_named
                or (is_question and len(below) > 4 and not any(map(_ends_sentence, header)))
            ):
                return True
    return False


def _ends_sentence(cell: str) -> bool:
    return cell.endswith((".", "。"))


def is_header_like(row: list[str]) -> bool:
    cells = list(filter(None, row))
    odd = sum(not looks_like_name(cell) or bool(_NUMERIC.fullmatch(cell)) for cell in cells)
    return odd <= len(cells) // 4


def column_keys(header: list[str]) -> list[str]:
    """Return a key for each column. A name that is empty or repeated gets its column's number."""
    keys, seen = [], set()
    for column, cell in enumerate(header, 1):
        keys.append(f"{cell} {column}".strip() if not cell or canonical_name(cell) in seen else cell)
        seen.add(canonical_name(cell))
    return keys
