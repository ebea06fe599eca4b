"""This module reads a glossary from a list of terms, a table or JSON."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

from wholeword.corpus.glossary import Glossary, Term
from wholeword.errors import ReadError
from wholeword.limits import Limits
from wholeword.reading.files import OpenFile
from wholeword.reading.options import parse_read_options
from wholeword.reading.parsers.csv_tables import delimited_table
from wholeword.reading.parsers.isolation import ParserProcess
from wholeword.reading.parsers.json_records import as_record, json_lines
from wholeword.reading.parsers.json_values import whole_json
from wholeword.reading.parsers.workbooks import open_sheets
from wholeword.reading.records.documents import Records, first_records, label_at, without_surrogates
from wholeword.reading.records.fields import (
    FieldPath,
    FieldSample,
    canonical_name,
    canonical_names,
    list_names,
    show,
    values_at,
)
from wholeword.reading.records.tables import HeaderNames, Table, tables_of_workbook
from wholeword.reading.sniffing import find_format
from wholeword.reading.source import Source
from wholeword.reading.streams.byte_streams import Meter
from wholeword.reading.streams.decoding import preview
from wholeword.reading.streams.unpacking import Skipped, printable, unpack
from wholeword.reading.term_lines import Entry, is_one_line_of_terms, terms_by_line, terms_of_one_line

TERM_NAMES = (
    "term",
    "terms",
    "preferredterm",
    "headword",
    "keyword",
    "keywords",
    "terme",
    "término",
    "begriff",
)
LIKELY_TERM_NAMES = ("word", "words", "phrase", "name", "text", "entry", "expression", "concept", "label")
CATEGORY_NAMES = (
    "category",
    "categories",
    "type",
    "class",
    "group",
    "kind",
    "domain",
    "catégorie",
    "kategorie",
)
_OTHER_NAMES = ("id", "code", "definition", "description", "meaning", "notes", "count", "source")

# Web pages and fixed-width exports leave these behind. Joiners are part of words, and stay.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")
_NUMBER = re.compile(r"[\d\s.,]*")
_CODE = re.compile(r"[A-Za-z]*[:_-]?\d{2,}[\d.]*")
_WITH_CATEGORY = re.compile(r"[^,;]+[,;]([^\W\d][^,;]*)")
_TITLE = re.compile(
    r"(?=[A-Z].* )(?:.* Term|(?i:.*\b(?:terms|glossary|terminology|vocabulary|(?:term|word) ?list))\W*[\d\W]*"
    r"|(?i:glossary|list) of .*)"
)
_LONGEST_CATEGORY = 100


def read_glossary(
    source: Source, limits: Limits, encoding: str | None = None, term_field: str | None = None
) -> Glossary:
    def refuse_past_limit(size: int) -> None:
        if size > limits.max_glossary_bytes:
            raise limits.exceeded(
                "max_glossary_bytes", f"{printable(source.name)} is too large", "Shorten it"
            )

    options = parse_read_options({"encoding": encoding, "text_field": term_field})
    terms: dict[str, str | None] = {}
    warnings: list[str] = []
    duplicates = 0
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
            duplicates += _add_terms(file, terms)
            warnings += [f"{file.name}: {note}." for note in file.summary.notes]
    if not terms:
        message = " ".join([f"{printable(source.name)} holds no terms.", *warnings[:1]])
        raise ReadError(message, "Put one term on each line or row.")
    return Glossary(terms=list(_with_one_spelling(terms)), duplicates=duplicates, warnings=warnings[:50])


def _with_one_spelling(terms: dict[str, str | None]) -> Iterator[Term]:
    """Yield the terms with the most common spelling of each category, such as `drug` for `Drug.`."""
    spellings: dict[str, str] = {}
    for category, _ in Counter(filter(None, terms.values())).most_common():
        spellings.setdefault(canonical_name(category.rstrip(".")), category)
    for text, written in terms.items():
        yield Term(text=text, category=written and spellings[canonical_name(written.rstrip("."))])


def _add_terms(file: OpenFile, terms: dict[str, str | None]) -> int:
    """Add the file's terms, and return the number of duplicates. A term keeps its first category."""
    duplicates = 0
    for written, category, position in _entries(file):
        text = _clean(written.strip()[: 8 * file.limits.max_term_characters])
        if len(text) > file.limits.max_term_characters:
            file.fault("long_term", position)
        elif text:
            duplicates += text in terms
            terms[text] = terms.get(text) or _clean(category or "")[:_LONGEST_CATEGORY] or None
            if len(terms) > file.limits.max_glossary_terms:
                raise file.limits.exceeded(
                    "max_glossary_terms", f"{file.name} has too many terms", "Shorten it"
                )
    return duplicates


def _clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", without_surrogates(text))).split())


def _find_glossary_format(file: OpenFile) -> str:
    found = find_format(file)
    if found not in ("text", "csv", "tsv", "xlsx", "xls", "ods", "jsonl", "json"):
        message = f"{file.name} is {found.upper()}, which is not read as a glossary."
        raise ReadError(message, "Save it with one term on each line, or as CSV, TSV, JSON or a workbook.")
    return found


def _entries(file: OpenFile) -> Iterator[Entry]:
    sure = canonical_names(file.options.text_field) or set(TERM_NAMES)
    names = HeaderNames(
        sure, {*TERM_NAMES, *LIKELY_TERM_NAMES, *CATEGORY_NAMES, *_OTHER_NAMES}, required=True
    )
    match file.summary.format:
        case "text" | "csv" | "tsv" if is_one_line_of_terms(preview(file), sure):
            yield from terms_of_one_line(file)
        case "text" if not _is_table(preview(file), sure):
            yield from _without_title(file, terms_by_line(file, sure))
        case "text" | "csv" | "tsv":
            yield from _table(file, delimited_table(file, names), "line")
        case "xlsx" | "xls" | "ods":
            with closing(ParserProcess(file.limits)) as parser, open_sheets(file, parser) as sheets:
                for table, unit in tables_of_workbook(file, sheets, names):
                    yield from _table(file, table, unit)
        case "jsonl":
            yield from _records(file, json_lines(file), "line")
        case "json":
            yield from _json(file, whole_json(file))


def _is_table(start: str, names: set[str]) -> bool:
    """Terms have commas in them, so a text file is a table only by its tabs, header or categories."""
    lines = [line.strip() for line in start.splitlines()[:100] if line.strip()]
    cells = re.split("[\t;|,]", lines[0]) if lines else []
    has_header = len(cells) > 1 and any(canonical_name(cell.strip('" ')) in names for cell in cells)
    labels = [match[1] for line in lines if (match := _WITH_CATEGORY.fullmatch(line))]
    has_categories = len(set(labels)) < len(labels) == len(lines)
    return has_header or has_categories or 2 * sum("\t" in line for line in lines) > len(lines)


def _without_title(file: OpenFile, entries: Iterator[Entry]) -> Iterator[Entry]:
    """Drop the first entry of a list without a header if it reads as the list's title."""
    first = list(islice(entries, 2))
    if len(first) == 2 and not first[0][1] and _TITLE.fullmatch(first[0][0][:200]):
        file.note("title", "The first line was taken for a title", first.pop(0)[2])
    return chain(first, entries)


def _table(file: OpenFile, table: Table, unit: str) -> Iterator[Entry]:
    if len(table.header) > 1 and not table.is_sure:
        table.note_header(file, unit)
    entries = _records(file, table.records(file, unit), unit, has_names=bool(table.header))
    return entries if table.header else _without_title(file, entries)


def _records(file: OpenFile, groups: Iterable[Records], unit: str, has_names: bool = True) -> Iterator[Entry]:
    groups = iter(groups)
    if not (first := first_records(groups)):
        return
    term, category = _choose_fields(file, [record for _, record in first[:200]], has_names)
    for number, record in chain(first, chain.from_iterable(groups)):
        values = [str(value) for path in term for value in values_at(record, path) if value != ""]
        if not values:
            file.note("no_term", "Rows with no term were skipped", f"{unit} {number:,}")
        label = label_at(record, category) if category else None
        yield from ((value, label, f"{unit} {number:,}") for value in values)


def _choose_fields(
    file: OpenFile, records: list[Any], has_names: bool
) -> tuple[list[FieldPath], FieldPath | None]:
    sample = FieldSample(file, records)
    category = sample.first_named(CATEGORY_NAMES)
    if file.options.text_field:
        return sample.find("term_field", file.options.text_field), category
    worded = [path for path in sample.characters if not all(map(_NUMBER.fullmatch, _column(records, path)))]
    if not has_names:
        worded.sort(key=lambda path: (len(path[0]), path))
        return _by_position(file, records, worded) if worded else ([("1",)], None)
    others = [path for path in worded if path != category and path not in sample.named(_OTHER_NAMES)]
    candidates = sample.named(TERM_NAMES) or sample.named(LIKELY_TERM_NAMES) or others
    # A list of codes, such as ICD's, has its terms in the only column of words.
    candidates = candidates or sample.named(("description",))
    if len(candidates) != 1:
        unclear = sample.unclear("term_field", "the terms", candidates)
        raise ReadError(unclear.message, f"{unclear.fix} Or give the right one the name `term` in the file.")
    if left_out := [show(path) for path in others if path not in candidates]:
        message = f"Only `{show(candidates[0])}` was read; `term_field` can add {list_names(left_out)}"
        file.note("fields_left_out", message)
    return candidates, category


def _by_position(
    file: OpenFile, records: list[Any], worded: list[FieldPath]
) -> tuple[list[FieldPath], FieldPath | None]:
    """Take terms from the first column of varied words, and categories from another if it is short."""
    if len(worded) == 1:
        return worded, None
    variety = {path: len(set(_column(records, path)) - {""}) for path in worded}
    varied = [path for path in worded if variety[path] >= 0.7 * max(variety.values())]
    term = next((path for path in varied if not all(map(_CODE.fullmatch, _column(records, path)))), varied[0])
    second = min((path for path in worded if path != term), key=variety.__getitem__)
    labels = _column(records, second)
    is_category = all(len(label.split()) <= 4 for label in labels) and not all(map(_CODE.fullmatch, labels))
    categories = f", categories from column {show(second)}" if is_category else ""
    message = (
        f"No header was found, so terms were taken from column {show(term)}{categories} and the first row"
    )
    file.note("no_header", f"{message} is a term too; a header `term` or `term_field` settles it")
    return [term], second if is_category else None


def _column(records: list[Any], path: FieldPath) -> list[str]:
    return [str(value) for record in records for value in values_at(record, path)]


def _json(file: OpenFile, value: Any, category: str | None = None) -> Iterator[Entry]:
    """Read a list of terms or records, or an object whose keys are categories or terms."""
    if isinstance(value, list):
        numbered = list(enumerate(value, 1))
        yield from (
            (item, category, f"item {number:,}") for number, item in numbered if isinstance(item, str)
        )
        records = [(number, as_record(item)) for number, item in numbered if isinstance(item, dict | list)]
        has_names = not all(isinstance(record, dict) and "1" in record for _, record in records)
        for term, own, position in _records(file, [records], "item", has_names):
            yield term, own or category, position
    elif isinstance(value, dict):
        yield from _json_object(file, value)


def _json_object(file: OpenFile, value: dict[str, Any]) -> Iterator[Entry]:
    wrappers = {*TERM_NAMES, "glossary", "words", "data", "items", "entries", "vocabulary"}
    if wrapped := [
        inner
        for key, inner in value.items()
        if canonical_name(key) in wrappers and isinstance(inner, dict | list)
    ]:
        for inner in wrapped:
            yield from _json(file, inner)
    elif len(value) > 1 and all(
        canonical_name(key) in (*TERM_NAMES, *CATEGORY_NAMES, *_OTHER_NAMES) for key in value
    ):
        yield from _records(file, [[(1, value)]], "item")
    elif any(isinstance(inner, list) for inner in value.values()):
        file.note("keys", "Keys were taken for categories, and their lists for terms")
        for key, inner in value.items():
            yield from _json(file, inner, key)
    else:
        for number, (key, inner) in enumerate(value.items(), 1):
            label = inner.get("category") if isinstance(inner, dict) else inner
            is_category = isinstance(label, str) and len(label.split()) <= 4
            yield key, label if is_category else None, f"item {number:,}"
