"""This module reads terms from plain text, as people type and paste them."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.csv_tables import sniff_rows
from wholeword.reading.records.fields import canonical_name
from wholeword.reading.streams.decoding import HEAD_BYTES, line_lists, preview, utf8_blocks

Entry = tuple[str, str | None, str]
"""An entry holds a term, its category and its position in the file."""

_COMMENT = re.compile(r"#+ |```")
_LIST_ITEM = re.compile(r'(?:[-*+•]|\d+[.)])\s+(.+)|"([^"]+)",?')
# Fewer parts may be one term with commas in it, or a term and its category.
_FEWEST_IN_ONE_LINE = 4


def terms_by_line(file: OpenFile, header_names: Collection[str]) -> Iterator[Entry]:
    start = [line.strip() for line in preview(file).splitlines()[:100]]
    start = [line for line in start if line and not _COMMENT.match(line)]
    is_marked = 2 * sum(bool(_LIST_ITEM.fullmatch(line)) for line in start) > len(start)
    is_first = True
    for number, line in enumerate(chain.from_iterable(line_lists(file, utf8_blocks(file))), 1):
        if not (text := line.decode().strip()):
            continue
        if _COMMENT.match(text):
            file.note("comment", "Comments were left out", f"line {number:,}")
            continue
        if is_marked and (item := _LIST_ITEM.fullmatch(text)):
            file.note("list_marks", "Bullets, numbers and quotation marks around terms were left out")
            text = item[1] or item[2]
        if is_first and canonical_name(text) in header_names:
            file.note("header", "The first line was taken for a header", f"line {number:,}")
        else:
            yield text, None, f"line {number:,}"
        is_first = False


def is_one_line_of_terms(start: str, header_names: Collection[str]) -> bool:
    if len(start) >= HEAD_BYTES // 4 or len(start.strip().splitlines()) != 1:
        return False
    parts = _parts(start)
    is_header = any(canonical_name(part) in header_names for part in parts)
    return len(parts) >= _FEWEST_IN_ONE_LINE and not is_header


def terms_of_one_line(file: OpenFile) -> Iterator[Entry]:
    file.note("one_line", "The file is a single line, so it was cut into terms at its separators")
    for number, part in enumerate(_parts(b"".join(utf8_blocks(file)).decode()), 1):
        yield part, None, f"item {number:,}"


def _parts(line: str) -> list[str]:
    separator = next((each for each in "\t;|" if each in line), ",")
    if separator == "," and ", " in line and '"' not in line:
        return line.split(", ")
    return [part for row in sniff_rows(line.strip(), separator) for part in row if part.strip()]
