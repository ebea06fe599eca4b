"""This module turns Python values into a stream of JSON, which is then read exactly as a file is.

The client uploads the same stream. Tables are recognised by their methods, so no library is imported.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Number
from typing import Any

import orjson

from wholeword.errors import ReadError, SpecError
from wholeword.reading.records.fields import TEXT_NAMES, canonical_name
from wholeword.reading.records.tables import column_keys
from wholeword.reading.source import StreamedSource

_BLOCK_BYTES = 1 << 20
_ROWS_AT_ONCE = 64
_ARROW_TEXT_OR_ID = re.compile("string|^(?:u?int|double|decimal|dictionary|(?:large_)?binary)")
_TABLE_METHODS = ("itertuples", "iter_rows", "to_pylist", "to_batches", "with_format")


@dataclass(frozen=True, repr=False, eq=False)
class Texts:
    """This marks strings as documents, where they would be taken for paths. It takes records too.

    They are read once, in their order, and are not copied. `name` stands for them in reports and messages.
    """

    strings: Any
    name: str | None = None

    def __repr__(self) -> str:
        return f"<Texts of {type(self.strings).__name__}>"


def is_table(value: object) -> bool:
    """Say whether this is a table of pandas, Polars or `datasets`, or a table or column of Arrow."""
    return any(hasattr(type(value), method) for method in _TABLE_METHODS)


def corpus_in_memory(name: str, value: Any) -> StreamedSource:
    """Return the documents as JSON Lines, with one line for each string or record."""

    def lines() -> Iterator[bytes]:
        line = b""
        for item in _items(name, value):
            for record in [{"text": item}] if isinstance(item, str) else _records(name, item):
                yield (line := _as_json(record))
        if not line:
            raise _empty(name, value)

    return StreamedSource(name, lambda: _in_blocks(lines()), suffix="jsonl")


def glossary_in_memory(name: str, value: Any) -> StreamedSource:
    """Return the terms as JSON, in whichever of a glossary file's forms they have."""

    def parts() -> Iterator[bytes]:
        if isinstance(value, Mapping) and not any(map(is_table, value.values())):
            yield _as_json(value)
            return
        # A set has another order in each process, and the order of terms can change the tokenizer.
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else _items(name, value)
        count = 0
        for count, item in enumerate(items, 1):
            yield (b"[" if count == 1 else b",") + _as_json(item)
        if not count:
            raise _empty(name, value)
        yield b"]"

    return StreamedSource(name, lambda: _in_blocks(parts()), suffix="json")


def _empty(name: str, value: Any) -> ReadError:
    once = " An iterator can be read only once, so make a new one." if isinstance(value, Iterator) else ""
    return ReadError(f"There is nothing in the {name}.", f"Give at least one string or record.{once}")


def _in_blocks(parts: Iterator[bytes]) -> Iterator[bytes]:
    # The byte-order mark leaves no doubt about the encoding.
    block = bytearray(codecs.BOM_UTF8)
    for part in parts:
        block += part
        if len(block) >= _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)


def _items(name: str, value: Any) -> Iterable[Any]:
    """Return the rows of a table, or the items of anything else."""
    kind = type(value)
    if isinstance(value, Mapping):
        return _rows_of_mapping(name, value)
    if hasattr(kind, "itertuples"):
        # An index with a name, such as a patient's id, is a column that `set_index` has moved.
        index = value.index.name
        columns = column_keys(list(map(str, [index, *value.columns] if index else value.columns)))
        return (dict(zip(columns, row, strict=True)) for row in value.itertuples(bool(index), None))
    if hasattr(kind, "iter_rows"):
        return (row for row in value.iter_rows(named=True))
    if hasattr(kind, "to_pylist"):
        return _rows_of_arrow(value)
    if hasattr(kind, "to_batches"):
        return (row for batch in value.to_batches() for row in _rows_of_arrow(batch))
    if hasattr(kind, "with_format"):
        return (row for row in value.with_format(None))
    if hasattr(kind, "dialect"):
        raise SpecError(
            "The rows of a `csv.reader` have no names.", "Use `csv.DictReader`, or the file's path."
        )
    if isinstance(value, str | bytes):
        return [value]
    if isinstance(value, Iterable):
        return value
    raise SpecError(f"Strings or records were expected, not {kind.__name__}.", "Give a list or an iterator.")


def _rows_of_arrow(value: Any) -> Iterator[Any]:
    # Embeddings and times hold no text, and are slow to convert. They keep their place, and so their number.
    columns = list(getattr(value, "schema", ()))
    empty = {column.name: None for column in columns}
    if columns:
        kinds = [str(column.type) for column in columns]
        value = value.select([at for at, kind in enumerate(kinds) if _ARROW_TEXT_OR_ID.search(kind)])
    for start in range(0, len(value), _ROWS_AT_ONCE):
        rows = value.slice(start, _ROWS_AT_ONCE).to_pylist()
        yield from [empty | row for row in rows] if columns else rows


def _rows_of_mapping(name: str, value: Mapping[Any, Any]) -> Iterable[Any]:
    """Read the splits of a dataset, a table by its columns, or documents by their ids."""
    if any(hasattr(each, "with_format") for each in value.values()):
        if len(value) > 1:
            splits = ", ".join(f"`{split}`" for split in value)
            fix = f'Choose one, as in `dataset["{next(iter(value))}"]`.'
            raise SpecError(f"The dataset has several splits: {splits}.", fix)
        return _items(name, *value.values())
    if _are_columns(value):
        columns = [_items(name, column) for column in value.values()]
        return (dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True))
    return [value] if _names_text(value) else value.values()


def _are_columns(value: Mapping[Any, Any]) -> bool:
    return all(map(_is_column, value.values())) and len(set(map(len, value.values()))) == 1


def _is_column(value: Any) -> bool:
    return not isinstance(value, str | bytes | Mapping) and hasattr(value, "__len__")


def _names_text(record: Mapping[Any, Any]) -> bool:
    return any(canonical_name(str(key)) in TEXT_NAMES for key in record)


def _records(name: str, item: Any) -> Iterable[Any]:
    """Return the records of one item. A list or a table is a batch of them, and a tuple is a row."""
    if isinstance(item, Mapping):
        return _rows_of_mapping(name, item) if _are_columns(item) and _names_text(item) else [item]
    if item is None or isinstance(item, str | bytes | float) or type(item).__name__ == "NAType":
        return [{"text": item}]
    is_row = isinstance(item, tuple) or hasattr(item, "_asdict") or hasattr(item, "keys")
    if is_table(item) or isinstance(item, list) or (_is_column(item) and (not is_row or _is_series(item))):
        return (record for each in _items(name, item) for record in _records(name, each))
    if is_row or hasattr(item, "model_dump") or hasattr(item, "__dataclass_fields__"):
        return [item]
    message = f"An item of the {name} is {type(item).__name__}, not a string or a record."
    raise ReadError(message, "Give strings, or dictionaries that have a field with the text.")


def _is_series(item: Any) -> bool:
    """pandas has one class for a part of a column, which has numbered items, and for a row."""
    return hasattr(item, "index") and getattr(getattr(item.index, "dtype", None), "kind", None) == "i"


def _as_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, _plain, orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:
        pass
    try:
        # Only this encoder writes half of a surrogate pair, which the reader then reports, or a huge number.
        return json.dumps(value, default=_plain, skipkeys=True).encode() + b"\n"
    except (ValueError, RecursionError):
        raise ReadError(
            "A record in memory contains itself, or is nested too deeply.", "Flatten it."
        ) from None


def _plain(value: Any) -> Any:
    """Return what JSON can hold of a value. Pictures, times and arrays of numbers have no text."""
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
    elif hasattr(value, "_asdict"):
        return value._asdict()
    elif hasattr(value, "model_dump"):
        return value.model_dump()
    elif hasattr(value, "keys") and not _is_series(value):
        return dict(value)
    elif isinstance(value, set | frozenset):
        return sorted(value, key=str)
    elif hasattr(value, "tolist"):
        is_numbers = getattr(value, "ndim", 0) and getattr(value.dtype, "kind", "f") in "biuf"
        return None if is_numbers else value.tolist()
    elif isinstance(value, Number):
        return str(value)
    return getattr(value, "__dict__", None) if hasattr(value, "__dataclass_fields__") else None
