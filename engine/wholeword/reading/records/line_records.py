"""This module divides a stream of lines into records, for the formats whose records span several lines."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from wholeword.reading.files import OpenFile
from wholeword.reading.streams.decoding import line_lists, utf8_blocks


def line_records(
    file: OpenFile, starts_record: Callable[[bytes], object], what: str, blocks: Iterable[bytes] | None = None
) -> Iterator[tuple[int, list[bytes]]]:
    """Yield the number of each record's first line, and its lines. `what` names a record in a refusal."""
    largest, most_lines = file.limits.max_document_bytes, file.limits.max_record_values
    record: list[bytes] = []
    first, size = 1, 0
    for line in chain.from_iterable(line_lists(file, utf8_blocks(file) if blocks is None else blocks)):
        if record and starts_record(line):
            yield first, record
            record, first, size = [], first + len(record), 0
        record.append(line)
        size += len(line)
        if size > largest:
            raise file.too_large(what)
        if len(record) > most_lines:
            raise file.too_many_values(f"{what.lower()} with too many lines")
    if record:
        yield first, record
