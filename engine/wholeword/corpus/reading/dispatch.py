"""Hands an open file to the reader of its format."""

from collections.abc import Iterator

from wholeword.corpus.reading.cutting import WHOLE_TEXT_BYTES, cut_text
from wholeword.corpus.reading.decoding import preview, utf8_blocks
from wholeword.corpus.reading.files import Batch, OpenFile
from wholeword.corpus.reading.json_records import json_lines
from wholeword.corpus.reading.records import read_records


def read_file(file: OpenFile) -> Iterator[Batch]:
    file.summary.format = "jsonl" if preview(file).lstrip().startswith('{"') else "text"
    if file.summary.format == "jsonl":
        return read_records(file, json_lines(file), "line")
    return cut_text(file, utf8_blocks(file), WHOLE_TEXT_BYTES)
