"""This module reads CSV and TSV as rows of cells."""

import importlib.util
import io
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from wholeword.errors import LimitError, ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.records.fields import canonical_name, is_prose
from wholeword.reading.records.tables import HeaderNames, Rows, Table, is_header_like
from wholeword.reading.streams.decoding import line_lists, preview, utf8_blocks

_SEPARATORS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=([^\w\s"]|\t)"?[\r\n]', re.IGNORECASE)
_BARE_COMMA = re.compile(r'(?<!\d),(?! |\Z)|,(?![ \d]|\Z)|", +"')
# Concordance and Relativity write load files with þ around each cell, and ® for a line break.
_LOAD_FILE = re.compile("þ[^þ\r\n]*+þ([\x14¶])þ")
# In standard CSV, a quotation mark that is not doubled ends its cell.
_ESCAPED_QUOTE = re.compile(r'(?<!\\)\\"(?![,;|\r\n"]|\Z)')
_ESCAPE = re.compile(r'(\\[\\"\r\n])|(\\)')
_SNIFFED_ROWS = 100
_GROUP_CHARACTERS = 1 << 20
_GROUP_ROWS = 4096
_LONG_ROW_BYTES = 1 << 20
_SEPARATORS_PER_COLUMN = 100
_OPEN_QUOTE = "Look for a quotation mark that is not closed"


def _load_csv_parser() -> Any:
    """Load an instance of the standard CSV parser that has no limit on the size of a cell.

    That limit belongs to the module, and `import csv` would share it with the host program. Our own limit,
    `max_document_bytes`, is checked as lines are read.
    """
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(2**31 - 1)
    return module


_csv = _load_csv_parser()


def sniff_rows(start: str, separator: str) -> list[list[str]]:
    reader = _csv.reader(io.StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    return list(islice((row for row in reader if any(map(str.strip, row))), _SNIFFED_ROWS))


def is_load_file(start: str) -> bool:
    return bool(_LOAD_FILE.match(start))


def find_separator(start: str) -> str | None:
    """Return the separator that splits most rows into equally many cells, or None for a single column."""
    if hint := _EXCEL_HINT.match(start) or _LOAD_FILE.match(start):
        return hint[1]
    scores = {}
    for separator in _SEPARATORS:
        rows = sniff_rows(start, separator)
        if separator == "," and _commas_are_text(start, rows):
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        regular = max(widths.values(), default=0)
        # A header with no separator, above prose with commas in it, is a single column.
        if (
            regular
            and (len(rows[0]) > 1 or regular > widths.total() * 0.6)
            and widths.total() * 3 >= len(rows)
        ):
            scores[separator] = regular / len(rows)
    return max(scores, key=scores.__getitem__, default=None)


def _commas_are_text(start: str, rows: list[list[str]]) -> bool:
    """Say whether all commas are spaced as in prose, and split the rows unevenly or in mid-sentence."""
    if not rows or _BARE_COMMA.search(start):
        return False
    is_uneven = max(Counter(map(len, rows)).values()) < 0.7 * len(rows)
    return is_uneven or 2 * sum(is_prose(row[0]) for row in rows) > len(rows)


def delimited_table(file: OpenFile, names: HeaderNames) -> Table:
    start = preview(file)
    separator = "\t" if file.options.format == "tsv" else _separator_of_header(start, names)
    if separator is None:
        separator = find_separator(start) or ""
    file.summary.format = "tsv" if separator == "\t" else "csv"
    file.summary.separator = separator or None
    return Table(_delimited_rows(file, separator), names)


def _separator_of_header(start: str, names: HeaderNames) -> str | None:
    """Return the separator beside a known column name, which beats any count, or "" if it stands alone."""
    lines = [line for line in re.split("[\r\n]+", start, maxsplit=20)[:20] if line.strip()]
    for line in lines:
        for separator in _SEPARATORS:
            cells = [cell.strip(' "') for cell in line[:10_000].split(separator)]
            if (
                len(cells) > 1
                and any(canonical_name(cell) in names.sure for cell in cells)
                and is_header_like(cells)
            ):
                return separator
    return "" if lines and canonical_name(lines[0].strip(' "')) in names.sure else None


def _delimited_rows(file: OpenFile, separator: str) -> Iterator[Rows]:
    """Yield each row with the number of its first line. With no separator, rows are only unquoted."""
    rows: Rows = []
    size = 0
    for number, row in _RowReader(file, separator).rows():
        if len(row) > file.limits.max_columns:
            raise _too_many_columns(file)
        rows.append((number, row))
        size += len(row) + sum(map(len, row))
        if size > _GROUP_CHARACTERS or len(rows) >= _GROUP_ROWS:
            yield rows
            rows, size = [], 0
    yield rows


def _too_many_columns(file: OpenFile) -> LimitError:
    return file.limits.exceeded("max_columns", f"{file.name} has too many columns", "Export fewer")


class _RowReader:
    """This reads rows with the standard parser, and reads again those that a stray quote swallowed."""

    def __init__(self, file: OpenFile, separator: str) -> None:
        self._file = file
        self._separator, start = separator, preview(file)
        self._quote = "þ" if is_load_file(start) else '"'
        is_quoted = separator in (",", ";", "|") and f'{separator}"' in start
        self._escape = "\\" if is_quoted and _ESCAPED_QUOTE.search(start) else None
        """MySQL, Spark and CourtListener write a backslash before a quotation mark inside a cell."""
        self._lines = chain.from_iterable(line_lists(file, utf8_blocks(file)))
        self._again: deque[bytes] = deque()
        self._taken: list[bytes] = []
        self._size = self._separators = self._lines_read_again = 0

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        number = 1
        if _EXCEL_HINT.match(preview(self._file)):
            number += bool(next(self._lines, b""))
        dialect = {"delimiter": self._separator or ",", "quotechar": self._quote, "escapechar": self._escape}
        reader = _csv.reader(iter(self._next_line, ""), **dialect, skipinitialspace=True, strict=True)
        while True:
            self._taken, self._size, self._separators = [], 0, 0
            try:
                row = next(reader)
            except StopIteration:
                return
            except _csv.Error:
                row = self._recover(number)
                reader = _csv.reader(iter(self._next_line, ""), reader.dialect)
            if not self._separator and any(map(str.strip, row[1:])):
                row = [b"".join(self._taken).decode()]
            yield number, [cell.replace("®", "\n") for cell in row] if self._quote == "þ" else row
            number += len(self._taken)

    def _next_line(self) -> str:
        line = self._again.popleft() if self._again else next(self._lines, b"")
        self._taken += [line] if line else []
        self._size += len(line)
        if self._size > self._file.limits.max_document_bytes:
            raise self._file.too_large("A row", _OPEN_QUOTE)
        limits = self._file.limits
        if len(self._taken) > limits.max_record_values:
            raise self._file.too_many_values("a row with too many lines", _OPEN_QUOTE)
        if self._size > _LONG_ROW_BYTES:
            # Cells are counted once they are parsed, but far too many would not fit in memory.
            self._separators += line.count((self._separator or ",").encode())
            if self._separators > _SEPARATORS_PER_COLUMN * limits.max_columns:
                raise _too_many_columns(self._file)
        # The parser would also drop the backslash before a letter, so that one is doubled.
        return _ESCAPE.sub(r"\1\2\2", line.decode()) if self._escape else line.decode()

    def _recover(self, number: int) -> list[str]:
        first, *others = self._taken
        self._again.extendleft(reversed(others))
        self._taken = [first]
        self._lines_read_again += len(others)
        if self._lines_read_again > 100_000 + 3 * number and len(others) < self._lines_read_again:
            message = f"Quotation marks do not pair up in {self._file.name}, around line {number:,}."
            raise ReadError(message, "Export it again from the program that made it.")
        line = first.decode().rstrip("\r\n")
        if not self._separator:
            return [line]
        # Many programs write TSV without quoting, so there a quotation mark is plain text.
        if self._separator != "\t":
            self._file.fault("stray_quote", f"line {number:,}")
        return _cells_as_they_stand(line, self._separator, self._quote)


def _cells_as_they_stand(line: str, separator: str, quote: str) -> list[str]:
    """Split a line, unquoting the well-quoted cells. Any other cell ends at the next separator."""
    mark = re.escape(separator)
    pattern = rf" *+{quote}((?:[^{quote}]++|{quote}{quote})*+){quote} *+{mark}|([^{mark}]*+){mark}"
    cells = re.finditer(pattern, line + separator)
    return [cell[2] if cell[1] is None else cell[1].replace(2 * quote, quote) for cell in cells]
