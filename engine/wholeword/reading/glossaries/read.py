"""This module reads the files of a glossary, and cleans and gathers their terms."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from wholeword.corpus.glossary import EVERY_FIELD, Glossary, Term
from wholeword.corpus.summary import FileSummary
from wholeword.errors import ReadError
from wholeword.limits import Limits
from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.checks import doubt_about
from wholeword.reading.glossaries.columns import record_entries
from wholeword.reading.glossaries.entries import Entry
from wholeword.reading.glossaries.every_value import FORMATS, every_value
from wholeword.reading.glossaries.json_terms import json_entries
from wholeword.reading.glossaries.tables import text_entries, workbook_entries
from wholeword.reading.glossaries.vocabularies import SIGNATURES, vocabulary_entries
from wholeword.reading.options import parse_read_options
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.json_records import json_lines
from wholeword.reading.parsers.json_values import whole_json
from wholeword.reading.parsers.parquet import parquet_rows
from wholeword.reading.records.documents import without_surrogates
from wholeword.reading.records.fields import canonical_name
from wholeword.reading.sniffing import find_format
from wholeword.reading.source import AnySource
from wholeword.reading.streams.byte_streams import Meter
from wholeword.reading.streams.decoding import preview
from wholeword.reading.streams.unpacking import Skipped, printable, unpack

# Web pages and fixed-width exports leave these behind. Joiners are part of words, and stay.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_TEXT_FORMATS = ("text", "csv", "tsv", "json", "jsonl", "xml")
_LONGEST_CATEGORY = 100
_TERMS_CHECKED = 1000
_WARNINGS_LISTED = 50


def _parquet_entries(file: OpenFile) -> Iterator[Entry]:
    with closing(ParserProcess(file.limits)) as parser, closing(parquet_rows(file, parser)) as rows:
        yield from record_entries(file, rows, "row")


_READERS: dict[str, Callable[[OpenFile], Iterator[Entry]]] = {
    **dict.fromkeys(("text", "csv", "tsv"), text_entries),
    **dict.fromkeys(("xlsx", "xls", "ods"), workbook_entries),
    **dict.fromkeys(("xml", *SIGNATURES), vocabulary_entries),
    "jsonl": lambda file: record_entries(file, json_lines(file), "line"),
    "json": lambda file: json_entries(file, whole_json(file)),
    **dict.fromkeys(("parquet", "arrow"), _parquet_entries),
}


def read_glossary(
    source: AnySource,
    limits: Limits,
    encoding: str | None = None,
    term_field: str | None = None,
    *,
    watch: Callable[[FileSummary], None] = lambda file: None,
) -> Glossary:
    """Read a glossary, and show `watch` what became of each file."""
    name = printable(source.name)

    def refuse_past_limit(size: int) -> None:
        if size > limits.max_glossary_bytes:
            raise limits.exceeded("max_glossary_bytes", f"{name} is too large", "Shorten it")

    options = parse_read_options({"encoding": encoding, "text_field": term_field})
    terms: dict[str, str | None] = {}
    warnings: list[str] = []
    duplicates, has_text = 0, False
    with closing(unpack(source, options, Meter(limits, watch=refuse_past_limit))) as files:
        for file in files:
            if isinstance(file, Skipped):
                warnings += [f"Skipped: {file.error}"] if file.error else []
                continue
            try:
                file.summary.format = _find_glossary_format(file)
            except ReadError as error:
                if not file.optional:
                    raise
                warnings.append(f"Skipped: {error}")
                continue
            takes_all = term_field == EVERY_FIELD and file.summary.format in FORMATS
            entries = every_value(file) if takes_all else _READERS[file.summary.format](file)
            duplicates += _add_terms(file, entries, terms, check=not takes_all)
            has_text = has_text or file.summary.encoding is not None
            warnings += [f"{file.name}: {note}." for note in file.summary.notes]
            watch(file.summary)
    if not terms:
        raise ReadError(
            " ".join([f"{name} holds no terms.", *warnings[:1]]), "Put one term on each line or row."
        )
    if encoding and not has_text:
        raise ReadError(
            f"{name} is not stored as text, so `encoding` does not apply to it.", "Leave `encoding` out."
        )
    listed = list(_with_one_spelling(terms))
    return Glossary(terms=listed, duplicates=duplicates, warnings=warnings[:_WARNINGS_LISTED])


def read_beside_corpus(source: AnySource, limits: Limits, *arguments: str | None, **options: Any) -> Glossary:
    """Call `read_glossary` where `encoding` is the corpus's option, so that messages name `term_encoding`."""

    def renamed(advice: str) -> str:
        return advice.replace("`encoding`", "`term_encoding`")

    try:
        glossary = read_glossary(source, limits, *arguments, **options)
    except ReadError as error:
        raise ReadError(renamed(error.message), renamed(error.fix)) from None
    return glossary.model_copy(update={"warnings": list(map(renamed, glossary.warnings))})


def _find_glossary_format(file: OpenFile) -> str:
    found = find_format(file)
    if found in _TEXT_FORMATS:
        start = preview(file)
        return next((name for name, signature in SIGNATURES.items() if signature.search(start)), found)
    if found not in _READERS:
        message = f"{file.name} is {found.upper()}, which is not read as a glossary."
        raise ReadError(message, "Save it with one term on each line, or as CSV, TSV, JSON or a workbook.")
    return found


def _add_terms(file: OpenFile, entries: Iterator[Entry], terms: dict[str, str | None], check: bool) -> int:
    """Add the file's terms, and return the number of duplicates. A term keeps its first category."""
    longest, summary, sample = file.limits.max_term_characters, file.summary, list[str]()
    for written, category, position in entries:
        text = _clean(written := written.strip()[: 8 * longest])
        if len(text) > longest:
            file.fault("long_term", position)
        elif text:
            summary.duplicates += text in terms
            summary.documents += text not in terms
            terms[text] = terms.get(text) or _clean_category(category)
            if len(terms) > file.limits.max_glossary_terms:
                raise file.limits.exceeded(
                    "max_glossary_terms", f"{file.name} has too many terms", "Shorten it"
                )
            if len(sample) < _TERMS_CHECKED:
                sample.append(written[:longest])
    skipped = file.faults("long_term") + file.faults("broken_record")
    if skipped > 9 * (summary.documents + summary.duplicates) > 0:
        message = f"Nearly all of {file.name} was skipped, as too long for a term or as a broken row."
        raise ReadError(message, "Check that it is the glossary, and choose the column with `term_field`.")
    if check and (doubt := doubt_about(sample)):
        file.note("not_terms", doubt)
    return summary.duplicates


def _clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", without_surrogates(text))).split())


def _clean_category(category: str | None) -> str | None:
    """The many terms of a category share one string."""
    return sys.intern(_clean(category or "")[:_LONGEST_CATEGORY]) or None


def _with_one_spelling(terms: dict[str, str | None]) -> Iterator[Term]:
    """Yield the terms with the most common spelling of each category, such as `drug` for `Drug.`."""
    spellings: dict[str, str] = {}
    for category, _ in Counter(filter(None, terms.values())).most_common():
        spellings.setdefault(canonical_name(category.rstrip(".")), category)
    usual = {it: it and spellings[canonical_name(it.rstrip("."))] for it in set(terms.values())}
    return (Term(text, usual[written]) for text, written in terms.items())
