"""This module reads the rows of a Parquet file, with Arrow in a child process."""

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
    from pyarrow import parquet

    with open(path, "rb") if path else content as file:
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        columns = [column.name for column in table.schema_arrow if _may_hold_text_or_id(column.type)]
        read = 0
        for batch in table.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
            step = max(1, len(batch) * _ANSWER_BYTES // max(1, batch.nbytes))
            for start in range(0, len(batch), step):
                rows = batch.slice(start, step).to_pylist()
                read += len(rows)
                yield Answer({"done": read / table.metadata.num_rows}, orjson.dumps(rows, _as_text))


def _may_hold_text_or_id(column_type: Any) -> bool:
    """Leave out embeddings and lists of token ids, which are large and hold no text."""
    name = str(column_type)
    return "string" in name or name.startswith(("int", "uint", "binary", "large_binary"))


def _as_text(value: Any) -> str | None:
    """Decode a binary value, since some writers store strings as plain binary columns."""
    try:
        return value.decode() if isinstance(value, bytes) else None
    except UnicodeDecodeError:
        return None
