"""Word documents and Excel workbooks, streamed.

The usual libraries load a whole document, or all of a workbook's strings, into memory, and parse XML outside
our limits. Text and cells need only a few elements of the formats.
"""

import posixpath
import re
import tempfile
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import IO

from wholeword.limits import MIB
from wholeword.reading.parsers.xml_documents import Handler, Lines, parse_xml
from wholeword.reading.records.tables import Rows, Sheet
from wholeword.reading.streams.byte_streams import DamagedError
from wholeword.reading.streams.unpacking import Package

_WORD_PARTS = ("document", "footnotes", "endnotes", "comments", "header", "footer")
_WORD_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tab stops, the old place of moved text, a second copy of a text box, and pronunciation guides.
_NOT_TEXT = {"tabs", "moveFrom", "Fallback", "rt"}
_ESCAPE = re.compile(r"_x([0-9A-Ca-cE-Fe-f][0-9A-Fa-f]{3})_")
_COLUMNS = 16_384


def _parse(package: Package, part: str, handler: Handler) -> Iterator[None]:
    return parse_xml(package, package.part(part).blocks(), handler)


class _WordText:
    def __init__(self) -> None:
        self.lines = Lines()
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
    """The body with its tables, then notes, comments, headers and footers; tracked changes are accepted."""
    handler, parts = _WordText(), sorted(package.parts())
    for kind in _WORD_PARTS:
        for part in filter(re.compile(rf"word/{kind}\d*\.xml").fullmatch, parts):
            yield from (handler.lines.take().encode() for _ in _parse(package, part, handler))


class _Attributes:
    """Those of every element of one name."""

    def __init__(self, package: Package, part: str, name: str) -> None:
        self.found: list[dict[str, str]] = []
        self._name = name
        for _ in _parse(package, part, self):
            if len(self.found) > package.limits.max_archive_members:
                raise package.meter.too_many_members()

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == self._name:
            self.found.append({key.rpartition(":")[2]: value for key, value in attributes.items()})

    def end(self, name: str) -> None:
        pass

    def text(self, text: str) -> None:
        pass


class _CellText:
    """The text of `t` and `v` elements, without pronunciation guides."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self._pieces: list[str] = []
        self._size = 0
        self._in_text = self._in_guide = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._in_guide = self._in_guide or name == "rPh"
        self._in_text = name in ("t", "v") and not self._in_guide

    def end(self, name: str) -> None:
        self._in_guide = self._in_guide and name != "rPh"
        self._in_text = False

    def text(self, text: str) -> None:
        if self._in_text:
            self._pieces.append(text)
            self._size += len(text)
            if self._size > self.package.limits.max_document_bytes:
                raise self.package.too_large("A cell")

    def take(self) -> str:
        text, self._pieces, self._size = "".join(self._pieces), [], 0
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text) if "_x" in text else text


class _SharedStrings(_CellText):
    """Cells refer to these by number. They are most of a workbook's text, so they wait in a scratch file."""

    def __init__(self, package: Package, scratch: IO[bytes]) -> None:
        super().__init__(package)
        self._scratch = scratch
        self._offsets = array("q", [0])

    def end(self, name: str) -> None:
        super().end(name)
        if name == "si":
            self._offsets.append(self._offsets[-1] + self._scratch.write(self.take().encode()))

    def look_up(self, number: str) -> str:
        index = _whole_number(number)
        if index is None or index + 1 >= len(self._offsets):
            raise DamagedError.of(self.package.name)
        size = self._offsets[index + 1] - self._offsets[index]
        # Many cells can refer to one long string, so this is a way of unpacking too.
        self.package.meter.add_unpacked(size)
        self._scratch.seek(self._offsets[index])
        return self._scratch.read(size).decode()


class _Cells(_CellText):
    def __init__(self, package: Package, strings: _SharedStrings) -> None:
        super().__init__(package)
        self.rows: Rows = []
        self._strings = strings
        self._row: list[str] = []
        self._number = self._column = 0
        self._kind = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        super().start(name, attributes)
        if name == "row":
            self._number = _whole_number(attributes.get("r", "")) or self._number + 1
            self._row, self._column = [], 0
        elif name == "c":
            self._column = _column_number(attributes.get("r", "").rstrip("0123456789")) or self._column + 1
            self._kind = attributes.get("t", "")

    def end(self, name: str) -> None:
        super().end(name)
        if name == "c" and (value := self.take()) and self._kind != "e":
            if self._column > _COLUMNS:
                raise DamagedError.of(self.package.name)
            if (gap := self._column - 1 - len(self._row)) > 0:
                # Empty cells take no room in the file, so they count as unpacked.
                self.package.meter.add_unpacked(gap)
                self._row += [""] * gap
            self._row.append(self._strings.look_up(value) if self._kind == "s" else value)
        elif name == "row" and self._row:
            self.rows.append((self._number, self._row))


@contextmanager
def xlsx_sheets(package: Package) -> Iterator[list[Sheet]]:
    links = _Attributes(package, "xl/_rels/workbook.xml.rels", "Relationship").found
    parts: dict[str, dict[str | None, str]] = {"worksheet": {}, "sharedStrings": {}}
    for link in links:
        part = posixpath.normpath(posixpath.join("/xl", link.get("Target", ""))).lstrip("/")
        parts.get(link.get("Type", "").rpartition("/")[2], {})[link.get("Id")] = part
    with tempfile.SpooledTemporaryFile(8 * MIB) as scratch:
        strings = _SharedStrings(package, scratch)
        for part in parts["sharedStrings"].values():
            for _ in _parse(package, part, strings):
                pass
        yield [
            Sheet(number, package.part_size(part), partial(_rows, package, part, strings))
            for number, sheet in enumerate(_Attributes(package, "xl/workbook.xml", "sheet").found, 1)
            if (part := parts["worksheet"].pop(sheet.get("id"), ""))
        ]


def _rows(package: Package, part: str, strings: _SharedStrings) -> Iterator[Rows]:
    cells = _Cells(package, strings)
    # A few bytes of a sheet can stand for much text, so it is parsed in small steps.
    for _ in parse_xml(package, package.part(part).blocks(16 << 10), cells):
        rows, cells.rows = cells.rows, []
        yield rows


def _whole_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 12 else None


@lru_cache(maxsize=1024)
def _column_number(letters: str) -> int:
    """A is 1 and AA is 27; 0 for anything else."""
    if not re.fullmatch("[A-Z]{1,3}", letters):
        return 0
    return sum(26**place * (ord(letter) - ord("A") + 1) for place, letter in enumerate(reversed(letters)))
