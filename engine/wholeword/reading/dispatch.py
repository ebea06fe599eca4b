"""This module hands an open file to the parser of its format."""

from collections.abc import Iterator
from contextlib import closing

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.parsers.csv_tables import delimited_table
from wholeword.reading.parsers.html_pages import html_text
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.json_records import json_lines, json_records
from wholeword.reading.parsers.parquet import parquet_rows
from wholeword.reading.parsers.pdf import pdf_text
from wholeword.reading.parsers.word import docx_text
from wholeword.reading.parsers.workbooks import open_sheets
from wholeword.reading.parsers.xml_documents import read_xml
from wholeword.reading.records.documents import read_records
from wholeword.reading.records.fields import LANGUAGE_NAMES, LIKELY_TEXT_NAMES, TEXT_NAMES, canonical_names
from wholeword.reading.records.passages import WHOLE_DOCUMENT_BYTES, WHOLE_TEXT_BYTES, split_text
from wholeword.reading.records.tables import HeaderNames, tables_of_workbook
from wholeword.reading.sniffing import find_format
from wholeword.reading.streams.decoding import utf8_blocks
from wholeword.reading.streams.unpacking import Package


def read_file(file: OpenFile, parser: ParserProcess) -> Iterator[Batch]:
    file.summary.format = find_format(file)
    match file.summary.format:
        case "jsonl":
            yield from read_records(file, json_lines(file), "line")
        case "json":
            yield from read_records(file, json_records(file), "record")
        case "csv" | "tsv":
            yield from read_records(
                file, delimited_table(file, _header_names(file)).records(file, "line"), "line"
            )
        case "xlsx" | "xls" | "ods":
            with open_sheets(file, parser) as sheets:
                for table, unit in tables_of_workbook(file, sheets, _header_names(file)):
                    yield from read_records(file, table.records(file, unit), unit)
        case "parquet":
            with closing(parquet_rows(file, parser)) as rows:
                yield from read_records(file, rows, "row")
        case "xml":
            yield from read_xml(file)
        case "html":
            yield from split_text(file, html_text(file), WHOLE_DOCUMENT_BYTES)
        case "docx" if isinstance(file, Package):
            yield from split_text(file, docx_text(file), WHOLE_DOCUMENT_BYTES)
        case "pdf":
            with closing(pdf_text(file, parser)) as pages:
                yield from split_text(file, pages, WHOLE_DOCUMENT_BYTES)
        case _:
            yield from split_text(file, utf8_blocks(file), WHOLE_TEXT_BYTES)


def _header_names(file: OpenFile) -> HeaderNames:
    named = canonical_names(file.options.text_field)
    return HeaderNames(
        sure=named or TEXT_NAMES, likely={*TEXT_NAMES, *LIKELY_TEXT_NAMES, *LANGUAGE_NAMES, "id"}
    )
