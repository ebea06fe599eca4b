"""This module reads a filing from the SEC's EDGAR, which wraps a form and its exhibits in SGML."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.parsers.html_pages import html_text
from wholeword.reading.records.passages import WHOLE_DOCUMENT_BYTES, split_text
from wholeword.reading.streams.byte_streams import DamagedError
from wholeword.reading.streams.decoding import line_lists, utf8_blocks

_START = re.compile(
    r"<(?:SEC-DOCUMENT|SEC-HEADER|IMS-DOCUMENT|SUBMISSION)>\s*+[\d<]|<DOCUMENT>\s*+<TYPE>"
    r"|-----BEGIN PRIVACY-ENHANCED MESSAGE-----.{0,2000}?<(?:SEC|IMS)-DOCUMENT>",
    re.DOTALL,
)
_DATA_TYPE = re.compile(rb"<TYPE>\s*(?:GRAPHIC|ZIP|EXCEL|PDF|XML|JSON|EX-10[01]\.[A-Z])")
_DATA_START = re.compile(rb"\s*+(?:<PDF>|<XML>|begin [0-7]{3} )")
_HTML_TAG = re.compile(rb"<(?:html|body|div|p|font|br|td)[\s>/]", re.IGNORECASE)
# Filings in plain text mark their pages and tables with these.
_LAYOUT_TAG = re.compile(rb"</?(?:PAGE|TABLE|CAPTION|S|C|FN|F\d+|R)>", re.IGNORECASE)
_BLOCK_BYTES = 1 << 18


def is_edgar(start: str, suffix: str) -> bool:
    return bool(_START.match(start))


def read_edgar(file: OpenFile) -> Iterator[Batch]:
    """Yield the form and each exhibit as a document."""
    lines = chain.from_iterable(line_lists(file, utf8_blocks(file)))
    number, is_data = 0, False
    for line in lines:
        is_data = is_data or bool(_DATA_TYPE.match(line.lstrip()))
        if not line.lstrip().startswith(b"<TEXT>"):
            continue
        number += 1
        content = chain([line.lstrip().removeprefix(b"<TEXT>")], lines)
        blocks = _blocks(_until_end(file, content))
        first = next(blocks, b"")
        if is_data or _DATA_START.match(first):
            message = "Pictures, encoded files and XBRL data were left out"
            file.note("data_left_out", message, f"document {number:,}")
            yield from (Batch() for _ in blocks)
        else:
            blocks = chain([first], blocks)
            text = (
                html_text(file, blocks)
                if _HTML_TAG.search(first)
                else (_LAYOUT_TAG.sub(b"", b) for b in blocks)
            )
            yield from split_text(file, text, WHOLE_DOCUMENT_BYTES)
        is_data = False


def _until_end(file: OpenFile, lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        text, end, _ = line.partition(b"</TEXT>")
        yield text
        if end:
            return
    raise DamagedError.of(file.name)


def _blocks(lines: Iterable[bytes]) -> Iterator[bytes]:
    block = bytearray()
    for line in lines:
        block += line
        if len(block) > _BLOCK_BYTES:
            yield bytes(block)
            block.clear()
    yield bytes(block)
