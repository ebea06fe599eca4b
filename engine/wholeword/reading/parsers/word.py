"""This module streams the text of a Word document (docx).

The usual library loads a whole document into memory, and parses its XML outside our limits.
"""

import re
from collections.abc import Iterator

from wholeword.reading.parsers.xml_documents import TextBuilder, parse_xml
from wholeword.reading.streams.unpacking import Package

_WORD_PARTS = ("document", "footnotes", "endnotes", "comments", "header", "footer")
_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# These hold tab stops, the old place of moved text, a second copy of a text box, and pronunciation guides.
_NOT_TEXT = {"tabs", "moveFrom", "Fallback", "rt"}


class _WordText:
    def __init__(self) -> None:
        self.lines = TextBuilder()
        self._ignored = 0
        self._in_text = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._ignored += name in _NOT_TEXT
        self._in_text = name == "t"
        if not self._ignored and name in _WORD_CHARACTERS:
            self.lines.add(_WORD_CHARACTERS[name])
        elif name == "p":
            self.lines.add_break("\n\n")

    def end(self, name: str) -> None:
        self._ignored -= name in _NOT_TEXT
        self._in_text = False
        if name == "p":
            self.lines.add_break("\n\n")

    def text(self, text: str) -> None:
        if self._in_text and not self._ignored:
            self.lines.add(text)


def docx_text(package: Package) -> Iterator[bytes]:
    """Yield the body with its tables, then notes, comments, headers and footers, with changes accepted."""
    handler, parts = _WordText(), sorted(package.archive.namelist())
    for kind in _WORD_PARTS:
        for part in filter(re.compile(rf"word/{kind}\d*\.xml").fullmatch, parts):
            for _ in parse_xml(package, package.part(part).blocks(), handler):
                yield handler.lines.take().encode()
