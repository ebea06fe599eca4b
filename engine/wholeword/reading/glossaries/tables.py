"""This module reads the terms of a list or a table, in a text file or a workbook."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice

from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.columns import record_entries
from wholeword.reading.glossaries.entries import Entry
from wholeword.reading.glossaries.headers import DOUBTFUL, TERM_NAMES, TITLE, find_header, header_points
from wholeword.reading.glossaries.lines import (
    find_splitter,
    is_delimited,
    is_one_line_of_terms,
    rows_of_lines,
    terms_of_one_line,
)
from wholeword.reading.parsers.csv_tables import delimited_table
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.workbooks import open_sheets
from wholeword.reading.records.documents import first_records
from wholeword.reading.records.fields import canonical_names
from wholeword.reading.records.tables import HeaderNames, Table, tables_of_workbook
from wholeword.reading.streams.decoding import preview

_ROWS_COMPARED = 50


def text_entries(file: OpenFile) -> Iterator[Entry]:
    start, names = preview(file), _header_names(file)
    wants_later_column = re.search(r"(?:^|,) *(?!1\b)\d+ *(?:,|$)", file.options.text_field or "")
    if is_one_line_of_terms(start, names.sure):
        yield from record_entries(file, [terms_of_one_line(file)], "item", has_names=False)
    elif split := find_splitter(start, is_named_table=file.summary.format != "text"):
        yield from _table_entries(file, Table(rows_of_lines(file, split), names), "line")
    elif file.summary.format != "text" or wants_later_column or is_delimited(start, names.sure):
        yield from _table_entries(file, delimited_table(file, names), "line")
    else:
        table = Table(rows_of_lines(file, lambda line: [line]), _header_names(file, is_list=True))
        yield from _table_entries(file, table, "line")


def workbook_entries(file: OpenFile) -> Iterator[Entry]:
    with closing(ParserProcess(file.limits)) as parser, open_sheets(file, parser) as sheets:
        for table, unit in tables_of_workbook(file, sheets, _header_names(file)):
            yield from _table_entries(file, table, unit)


def _header_names(file: OpenFile, is_list: bool = False) -> HeaderNames:
    wanted = canonical_names(file.options.text_field)
    return HeaderNames(wanted or TERM_NAMES, (), find=partial(find_header, wanted=wanted, is_list=is_list))


def _table_entries(file: OpenFile, table: Table, unit: str) -> Iterator[Entry]:
    groups = table.records(file, unit)
    if table.header:
        if len(table.header) > 1 and not table.is_sure:
            table.note_header(file, unit)
        yield from record_entries(file, groups, unit)
        return
    first = first_records(groups)
    rows = [list(filter(None, record.values())) for _, record in islice(first, _ROWS_COMPARED)]
    if len(rows) > 1 and len(rows[0]) == 1 and TITLE.fullmatch(rows[0][0][:200]):
        file.note("title", "The first line was taken for a title", f"{unit} {first.pop(0)[0]:,}")
    elif table.width == 1 and len(rows) > 2 and header_points(rows, is_list=True) >= DOUBTFUL:
        message = "The first term differs from the others; if it is a heading, give it as `term_field`"
        file.note("maybe_header", message, f"{unit} {first[0][0]:,}")
    yield from record_entries(file, chain([first], groups), unit, has_names=False)
