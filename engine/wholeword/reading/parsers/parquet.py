"""This module reads the rows of a Parquet or Arrow file, with Arrow in a child process."""

import os
from collections.abc import Generator, Iterator
from typing import IO, TYPE_CHECKING, Any

import orjson

from wholeword.processes import Answer

# The child imports this module too, and starts sooner without these.
if TYPE_CHECKING:
    from wholeword.reading.files import OpenFile
    from wholeword.reading.parsers.isolation import ParserProcess
    from wholeword.reading.records.documents import Records

_ROWS_AT_ONCE = 128
_ANSWER_BYTES = 1 << 20


def parquet_rows(file: "OpenFile", parser: "ParserProcess") -> Generator["Records", None, None]:
    read = 0
    for _, rows in parser.answers(file, _parse_rows):
        records = list(enumerate(orjson.loads(rows), read + 1))
        read += len(records)
        yield records


def _parse_rows(content: IO[bytes], path: str | None) -> Iterator[Answer]:
    with open(path, "rb") if path else content as file:
        start, size = file.read(6), file.seek(0, os.SEEK_END)
        file.seek(0)
        schema, batches = _open_parquet(file) if start.startswith(b"PAR1") else _open_arrow(file, start)
        # The first row names every column, so that each can be found by its number.
        unread = dict.fromkeys(schema.names)
        for batch in map(_readable_columns, batches):
            step = max(1, min(_ROWS_AT_ONCE, len(batch) * _ANSWER_BYTES // max(1, batch.nbytes)))
            for at in range(0, len(batch), step):
                rows = batch.slice(at, step).to_pylist()
                rows[0], unread = unread | rows[0], {}
                yield Answer({"done": min(1, file.tell() / size)}, orjson.dumps(rows, _as_text))


def _open_parquet(file: IO[bytes]) -> tuple[Any, Iterator[Any]]:
    from pyarrow import parquet

    table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    columns = [column.name for column in table.schema_arrow if _readable_type(column.type) is not None]
    return table.schema_arrow, table.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False)


def _open_arrow(file: IO[bytes], start: bytes) -> tuple[Any, Iterator[Any]]:
    """Open Arrow's file format, which is also Feather, or its stream format, which `datasets` saves."""
    from pyarrow import ipc

    options = ipc.IpcReadOptions(use_threads=False)
    if start != b"ARROW1":
        stream = ipc.open_stream(file, options=options)
        return stream.schema, iter(stream)
    table = ipc.open_file(file, options=options)
    return table.schema, map(table.get_batch, range(table.num_record_batches))


def _readable_columns(batch: Any) -> Any:
    import pyarrow

    # Arrow trusts the offsets in its own files, and would read past the data of a damaged one.
    batch.validate(full=True)
    types = {index: _readable_type(column.type) for index, column in enumerate(batch.schema)}
    kept = {batch.schema.names[at]: batch[at].cast(to) for at, to in types.items() if to is not None}
    return pyarrow.record_batch(kept or {batch.schema.names[0]: pyarrow.nulls(len(batch))})


def _readable_type(column_type: Any) -> Any:
    """Keep the parts that may hold text or an id. Embeddings are large, and not all times fit Python's."""
    import pyarrow

    if pyarrow.types.is_struct(column_type):
        inner = [(field.name, _readable_type(field.type)) for field in column_type]
        kept = [(name, each) for name, each in inner if each is not None]
        return pyarrow.struct(kept) if kept else None
    name = str(column_type)
    if "list" in name.partition("<")[0] and "string" in name:
        item = _readable_type(column_type.value_type)
        if item is None:
            return None
        return column_type if item == column_type.value_type else pyarrow.large_list(item)
    # Pandas stores ids as floats if one of them is missing.
    is_plain = name.startswith(("int", "uint", "double", "binary", "large_binary"))
    return column_type if is_plain or ("string" in name and "[ns" not in name) else None


def _as_text(value: Any) -> str | None:
    """Decode a binary value, since some writers store strings as plain binary columns."""
    try:
        return value.decode() if isinstance(value, bytes) else None
    except UnicodeDecodeError:
        return None
