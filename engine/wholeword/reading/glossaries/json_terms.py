"""This module reads terms from JSON: a list, a table, or an object by term, category or id."""

from collections.abc import Iterator
from typing import Any

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.columns import record_entries
from wholeword.reading.glossaries.entries import Entry, is_code, share
from wholeword.reading.glossaries.headers import CATEGORY_NAMES, OTHER_NAMES, TERM_NAMES, last_word
from wholeword.reading.parsers.json_records import as_record
from wholeword.reading.records.fields import canonical_name, canonical_names

_WRAPPERS = {*TERM_NAMES, "glossary", "words", "data", "items", "entries", "vocabulary", "concept"}
_HEADINGS = {*TERM_NAMES, *CATEGORY_NAMES, *OTHER_NAMES}


def json_entries(file: OpenFile, value: Any, category: str | None = None) -> Iterator[Entry]:
    if isinstance(value, dict):
        yield from _object_entries(file, value)
    elif isinstance(value, list):
        numbered = list(enumerate(value, 1))
        for number, item in numbered:
            if isinstance(item, str):
                _refuse_term_field(file)
                yield Entry(item, category, f"item {number:,}")
            elif not isinstance(item, dict | list):
                file.note("no_term", "Items that are not text were skipped", f"item {number:,}")
        records = [(number, as_record(item)) for number, item in numbered if isinstance(item, dict | list)]
        has_names = not all(isinstance(record, dict) and "1" in record for _, record in records)
        for term, own, position in record_entries(file, [records], "item", has_names):
            yield Entry(term, own or category, position)


def _object_entries(file: OpenFile, value: dict[str, Any]) -> Iterator[Entry]:
    inner = {key: each for key, each in value.items() if isinstance(each, dict | list)}
    if rows := _rows_of_table(file, value):
        yield from json_entries(file, rows)
    elif wrapped := [each for key, each in inner.items() if canonical_name(key) in _WRAPPERS]:
        for each in wrapped:
            yield from json_entries(file, each)
    elif len(value) > 1 and all(canonical_name(key) in _HEADINGS for key in value):
        yield from json_entries(file, [value])
    elif _is_by_id(value):
        yield from json_entries(file, [it for each in value.values() for it in _listed(each)])
    elif envelopes := _envelopes(value):
        for each in envelopes:
            yield from json_entries(file, each)
    elif any(isinstance(each, list) for each in inner.values()):
        file.note("keys", "Keys were taken for categories, and their lists for terms")
        for key, each in inner.items():
            yield from json_entries(file, each, key)
    elif file.options.text_field:
        rows = [each if isinstance(each, dict) else [key, each] for key, each in value.items()]
        yield from json_entries(file, rows)
    else:
        for number, (key, each) in enumerate(value.items(), 1):
            label = each.get("category") if isinstance(each, dict) else each
            is_category = isinstance(label, str) and len(label.split()) <= 4
            yield Entry(key, label if is_category else None, f"item {number:,}")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _envelopes(value: dict[str, Any]) -> list[Any]:
    """Return the objects that hold the records, where the keys beside them only describe the file.

    A FHIR ValueSet is like this. In an object by term, most values are objects, or none is.
    """
    objects = [each for each in value.values() if isinstance(each, dict)]
    is_by_term = len(objects) > max(1, len(value) / 2)
    return [] if is_by_term else [each for each in objects if _holds_records(each)]


def _holds_records(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_records, value.values()))
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:1])


def _is_by_id(value: dict[str, Any]) -> bool:
    """Say whether the keys are row numbers or codes, so that the terms are in the values."""
    keys = list(value)[:200]
    labels = [each for key in keys if isinstance(each := value[key], str)]
    return share(is_code, keys) >= 0.9 and 2 * len(set(labels)) >= len(labels)


def _rows_of_table(file: OpenFile, value: dict[str, Any]) -> list[Any]:
    """Return the rows, if this is a table as pandas writes it: by columns, or with its header apart."""
    columns = list(value.values())
    if isinstance(header := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        return [dict(zip(map(str, header), _listed(row), strict=False)) for row in rows]
    if columns and all(isinstance(each, dict) for each in columns):
        is_numbered = share(is_code, list(columns[0])[:200]) > 0.5
        if is_numbered or (
            columns[1:] and _has_headings(file, value) and not _has_headings(file, columns[0])
        ):
            by_key: dict[str, dict[str, Any]] = {}
            for name, column in value.items():
                for key, cell in column.items():
                    by_key.setdefault(key, {})[name] = cell
            return list(by_key.values())
    if all(isinstance(each, list) and not any(isinstance(it, dict) for it in each[:1]) for each in columns):
        has_codes = any(share(is_code, list(map(str, each[:200]))) >= 0.9 for each in columns)
        is_even = len(columns) > 1 and len(set(map(len, columns))) == 1
        if is_even and (has_codes or _has_headings(file, value)):
            return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
        if file.options.text_field:
            return [{name: cell} for name, column in value.items() for cell in column]
    return []


def _has_headings(file: OpenFile, value: dict[str, Any]) -> bool:
    known = {*_HEADINGS, *canonical_names(file.options.text_field)}
    # Plural keys, such as `drug names`, are more likely to be categories.
    return any(
        canonical_name(key) in known or last_word(key) in ("name", "term") for key in list(value)[:200]
    )


def _refuse_term_field(file: OpenFile) -> None:
    if file.options.text_field:
        raise ReadError(
            f"{file.name} is a plain list of terms, so it has no fields.", "Leave `term_field` out."
        )
