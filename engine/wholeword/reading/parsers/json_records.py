"""This module reads JSON Lines, and JSON of any shape, as streams of records."""

from collections.abc import Iterator
from typing import Any

import orjson

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.json_values import BROKEN, LARGE, Cursor, parse_value, refuse_deep_nesting
from wholeword.reading.records.documents import Records
from wholeword.reading.records.fields import TEXT_NAMES, canonical_name, canonical_names, is_prose
from wholeword.reading.streams.decoding import line_lists, utf8_blocks

_CHAT_NAMES = {"messages", "conversations", "conversation"}
# A value up to this size is parsed whole to see whether it is a record; a larger one is walked through.
SMALL_VALUE_BYTES = 2 << 20
_GROUP_BYTES = 1 << 20
_MEMBERS_AT_ONCE = 100

Keys = tuple[str, ...]


def json_lines(file: OpenFile) -> Iterator[Records]:
    read = 0
    for lines in line_lists(file, utf8_blocks(file)):
        yield _parse_clean_lines(file, lines, read + 1) or _parse_each_line(file, lines, read + 1)
        read += len(lines)


def _parse_clean_lines(file: OpenFile, lines: list[bytes], first: int) -> Records:
    """Parse the lines quickly if all are valid objects, and otherwise return nothing."""
    if max(map(len, lines), default=0) > file.limits.max_record_values:
        return []
    try:
        records = list(map(orjson.loads, lines))
    except orjson.JSONDecodeError:
        return []
    if set(map(type, records)) != {dict}:
        return []
    refuse_deep_nesting(file, records)
    return list(enumerate(records, first))


def _parse_each_line(file: OpenFile, lines: list[bytes], first: int) -> Records:
    records: Records = []
    for number, line in enumerate(lines, first):
        if line.isspace():
            continue
        record = parse_value(file, line)
        if type(record) in (dict, list, str):
            records.append((number, as_record(record)))
        else:
            file.fault("broken_record", f"line {number:,}")
    return records


def json_records(file: OpenFile) -> Iterator[Records]:
    """Yield the items of an array, also of one inside an object, or objects that are records themselves."""
    cursor = Cursor(file)
    records: Records = []
    reached = 0
    for number, record in enumerate(_RecordFinder(cursor).records(), 1):
        if record is BROKEN:
            file.fault("broken_record", f"record {number:,}")
        else:
            records.append((number, as_record(record)))
        if cursor.offset - reached > _GROUP_BYTES:
            yield records
            records, reached = [], cursor.offset
    yield records


def as_record(value: Any) -> Any:
    """A bare string becomes a record's text, and a list of plain values a row with numbered columns."""
    if type(value) is str:
        return {"text": value}
    if type(value) is list and not any(isinstance(item, dict | list) for item in value):
        return {str(column): item for column, item in enumerate(value, 1)}
    return value


class _RecordFinder:
    """This finds records in the shapes that exports have: arrays, wrappers, maps by id, and columns."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = cursor
        self._file = cursor.file
        self._names = canonical_names(cursor.file.options.text_field) or set(TEXT_NAMES)

    def records(self) -> Iterator[Any]:
        while first := self._cursor.peek():
            if first == b"[":
                yield from (self._cursor.value() for _ in self._cursor.inside(b"]"))
            elif first == b"{":
                yield from self._walk(())
            else:
                raise self._cursor.not_json()

    def _walk(self, keys: Keys) -> Iterator[Any]:
        """Yield the records in the array or object at the cursor, to which `keys` lead."""
        cursor = self._cursor
        if len(keys) >= self._file.limits.max_nesting_depth:
            raise self._file.too_deep()
        if (value := cursor.value(SMALL_VALUE_BYTES)) is not LARGE:
            yield from self._records_in(value, keys)
        elif cursor.peek() == b"[":
            for _ in cursor.inside(b"]"):
                yield from self._records_in([cursor.value()], keys)
        else:
            yield from self._walk_object(keys)

    def _walk_object(self, keys: Keys) -> Iterator[Any]:
        cursor, is_wrapper = self._cursor, False
        plain: dict[str, Any] = {}
        for _ in cursor.inside(b"}"):
            if not isinstance(key := cursor.value(), str):
                raise cursor.not_json()
            if cursor.peek() in (b"[", b"{"):
                is_wrapper = True
                yield from self._walk((*keys, key))
                continue
            plain[key] = cursor.value()
            if len(plain) >= _MEMBERS_AT_ONCE:
                yield from self._texts_in(list(plain.values()), keys)
                plain = {}
        if is_wrapper and not self._names_text(plain):
            self._note_left_out(plain)
        else:
            yield from self._records_in(plain, keys)

    def _records_in(self, value: Any, keys: Keys) -> Iterator[Any]:
        if value is BROKEN:
            yield value
        elif isinstance(value, list):
            for item in value:
                yield from [item] if isinstance(item, dict) else self._records_in(item, keys)
        elif not isinstance(value, dict):
            yield from self._texts_in([value], keys)
        elif self._names_text(value):
            yield value
        elif rows := self._rows_of_columns(value):
            yield from rows
        elif keys and _is_record_under(keys[-1], value):
            yield value
        elif inner := {key: each for key, each in value.items() if isinstance(each, dict | list)}:
            self._note_left_out(value)
            for key, each in inner.items():
                yield from self._records_in(each, (*keys, key))
        elif all(key.isdigit() for key in value) or (len(value) > 2 and all(map(_is_text, value.values()))):
            yield from self._texts_in(list(value.values()), keys)
        else:
            yield value

    def _texts_in(self, values: list[Any], keys: Keys) -> Iterator[Any]:
        name = next((key for key in reversed(keys) if canonical_name(key) in self._names), None)
        for value in values:
            if _is_text(value) or (name and isinstance(value, str)):
                yield {name or "text": value}

    def _names_text(self, value: dict[str, Any]) -> bool:
        for key, inner in value.items():
            name = canonical_name(key)
            if name == "resourcetype" or (isinstance(inner, list) and name in _CHAT_NAMES):
                return True
            if isinstance(inner, str) and name in self._names:
                return True
            if isinstance(inner, dict) and any(each.startswith(f"{name}.") for each in self._names):
                return True
        return False

    def _rows_of_columns(self, value: dict[str, Any]) -> list[dict[str, Any]]:
        """Read a table as pandas and `datasets` write it, where a column is a list or an object by row."""
        columns = [list(each.values()) if isinstance(each, dict) else each for each in value.values()]
        is_by_row = (
            len(value) > 1 and not any(map(str.isdigit, value)) and all(map(_is_numbered, value.values()))
        )
        is_named = not self._names.isdisjoint(map(canonical_name, value))
        if not (is_named or is_by_row) or not all(isinstance(column, list) for column in columns):
            return []
        is_plain = not any(isinstance(cell, dict | list) for column in columns for cell in column)
        if not is_plain or len(set(map(len, columns))) > 1:
            return []
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]

    def _note_left_out(self, wrapper: dict[str, Any]) -> None:
        if any(map(_is_text, wrapper.values())):
            self._file.note(
                "outside_records", "Text that stands beside the records, not in one, was left out"
            )


def _is_numbered(value: Any) -> bool:
    return isinstance(value, dict) and "0" in value and all(map(str.isdigit, value))


def _is_record_under(key: str, value: dict[str, Any]) -> bool:
    """An object with prose of its own and with lists is a record, unless it only wraps a list of records."""
    lists = [each for each in value.values() if isinstance(each, dict | list)]
    wraps_records = any(isinstance(item, dict) for each in lists if isinstance(each, list) for item in each)
    is_under_id = any(map(str.isdigit, key))
    return bool(lists) and any(map(_is_text, value.values())) and (is_under_id or not wraps_records)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and is_prose(value)
