"""This module reads every line and cell of a file. In a list to exclude, a value that is skipped may leak."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing

from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.entries import Entry
from wholeword.reading.glossaries.lines import rows_of_lines
from wholeword.reading.parsers.csv_tables import delimited_table
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.json_records import json_lines
from wholeword.reading.parsers.json_values import whole_json
from wholeword.reading.parsers.parquet import parquet_rows
from wholeword.reading.parsers.workbooks import open_sheets
from wholeword.reading.records.documents import Records
from wholeword.reading.records.fields import canonical_name, leaves
from wholeword.reading.records.tables import HeaderNames, Table

FORMATS = ("text", "csv", "tsv", "xlsx", "xls", "ods", "jsonl", "json", "parquet", "arrow")

_HEADING = re.compile(
    r"(?:patient|client|first|last|given|family|full|sur|user)?(?:names?|id)|terms?|login|mrn"
)
# A comma before a space is part of a name, as in `Okafor, Chidi`.
_SEPARATOR = re.compile(r"[\t;|]|,(?! )")


def _find_header(rows: list[list[str]]) -> int | None:
    return 0 if any(_HEADING.fullmatch(canonical_name(cell)) for cell in rows[0]) else None


_HEADER = HeaderNames((), (), find=_find_header)


def every_value(file: OpenFile) -> Iterator[Entry]:
    for number, record in (each for group in _records(file) for each in group):
        for _, value in leaves(record):
            if value is not None and not isinstance(value, bool):
                text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
                yield Entry(text, None, f"row {number:,}")


def _records(file: OpenFile) -> Iterable[Records]:
    match file.summary.format:
        case "text":
            for rows in rows_of_lines(file, _SEPARATOR.split):
                yield [(number, row) for number, row in rows if number > 1 or _find_header([row]) is None]
        case "csv" | "tsv":
            yield from delimited_table(file, _HEADER).records(file, "line")
        case "jsonl":
            yield from json_lines(file)
        case "json":
            content = whole_json(file)
            yield [(1, [*_listed_keys(content), content])]
        case "parquet" | "arrow":
            with closing(ParserProcess(file.limits)) as parser, closing(parquet_rows(file, parser)) as groups:
                yield from groups
        case _:
            with closing(ParserProcess(file.limits)) as parser, open_sheets(file, parser) as sheets:
                for sheet in sheets:
                    yield from Table(sheet.rows(), _HEADER).records(file, "row")


def _listed_keys(content: object) -> list[str]:
    """An object may map each name to something else. The key of a list only says what the list holds."""
    items = content.items() if isinstance(content, dict) else ()
    return [key for key, value in items if not isinstance(value, list) and _find_header([[key]]) is None]
