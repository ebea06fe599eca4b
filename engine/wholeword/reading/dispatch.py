"""This module hands an open file to the parser of its format."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.parsers.attachments import Attachments
from wholeword.reading.parsers.csv_tables import delimited_table
from wholeword.reading.parsers.domain.annotated import is_conll, is_pubtator, read_conll, read_pubtator
from wholeword.reading.parsers.domain.citations import is_medline, is_ris, read_citations
from wholeword.reading.parsers.domain.edgar import is_edgar, read_edgar
from wholeword.reading.parsers.domain.fhir import is_fhir, read_fhir
from wholeword.reading.parsers.domain.hl7 import is_hl7, read_hl7
from wholeword.reading.parsers.html_pages import html_text
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.json_records import json_lines, json_records
from wholeword.reading.parsers.office.mail import is_mail, read_mail
from wholeword.reading.parsers.office.pdf import pdf_text
from wholeword.reading.parsers.office.rtf import rtf_file_text
from wholeword.reading.parsers.office.word import docx_text, is_word_xml, word_xml_text
from wholeword.reading.parsers.parquet import parquet_rows
from wholeword.reading.parsers.workbooks import open_sheets
from wholeword.reading.parsers.xml_documents import read_xml
from wholeword.reading.records.documents import read_records
from wholeword.reading.records.fields import LANGUAGE_NAMES, LIKELY_TEXT_NAMES, TEXT_NAMES, canonical_names
from wholeword.reading.records.passages import WHOLE_DOCUMENT_BYTES, WHOLE_TEXT_BYTES, split_text
from wholeword.reading.records.tables import HeaderNames, tables_of_workbook
from wholeword.reading.sniffing import BINARY_FORMATS, find_format
from wholeword.reading.streams.decoding import preview, utf8_blocks
from wholeword.reading.streams.unpacking import Package

_CORPUS_FORMATS: dict[str, Callable[[str, str], bool]] = {
    "hl7": is_hl7,
    "medline": is_medline,
    "ris": is_ris,
    "edgar": is_edgar,
    "pubtator": is_pubtator,
    "mail": is_mail,
    "conll": is_conll,
}
"""These are stored as text. Each is recognised by the text's start and the file's suffix."""


def read_file(file: OpenFile, parser: ParserProcess) -> Iterator[Batch]:
    file.summary.format = _corpus_format(file)
    attachments = Attachments(file, partial(read_file, parser=parser))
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
        case "parquet" | "arrow":
            with closing(parquet_rows(file, parser)) as rows:
                yield from read_records(file, rows, "row")
        case "xml" if is_word_xml(preview(file)):
            yield from split_text(file, word_xml_text(file), WHOLE_DOCUMENT_BYTES)
        case "xml":
            yield from read_xml(file)
        case "html":
            yield from split_text(file, html_text(file, utf8_blocks(file)), WHOLE_DOCUMENT_BYTES)
        case "docx" if isinstance(file, Package):
            yield from split_text(file, docx_text(file, attachments), WHOLE_DOCUMENT_BYTES)
        case "rtf":
            yield from split_text(file, [rtf_file_text(file)], WHOLE_DOCUMENT_BYTES)
        case "pdf":
            with closing(pdf_text(file, parser)) as pages:
                yield from split_text(file, pages, WHOLE_DOCUMENT_BYTES)
        case "mail":
            yield from read_mail(file, attachments)
        case "fhir":
            yield from read_fhir(file, attachments)
        case "hl7":
            yield from read_hl7(file, attachments)
        case "medline" | "ris":
            yield from read_citations(file)
        case "edgar":
            yield from read_edgar(file)
        case "pubtator":
            yield from read_pubtator(file)
        case "conll":
            yield from read_conll(file)
        case _:
            yield from split_text(file, utf8_blocks(file), WHOLE_TEXT_BYTES)


def _corpus_format(file: OpenFile) -> str:
    found = find_format(file)
    if file.options.format or found in (*BINARY_FORMATS, "rtf"):
        return found
    start = preview(file).lstrip()
    if found in ("json", "jsonl", "xml"):
        return "fhir" if is_fhir(start) else found
    return next((name for name, is_it in _CORPUS_FORMATS.items() if is_it(start, file.suffix)), found)


def _header_names(file: OpenFile) -> HeaderNames:
    named = canonical_names(file.options.text_field)
    return HeaderNames(
        sure=named or TEXT_NAMES, likely={*TEXT_NAMES, *LIKELY_TEXT_NAMES, *LANGUAGE_NAMES, "id"}
    )
