"""This module streams the text of a Word document (docx, or saved as one XML file).

The usual library loads a whole document into memory, and parses its XML outside our limits.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from posixpath import basename, join, normpath

from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.attachments import Attachments
from wholeword.reading.parsers.office.symbol_fonts import is_symbol_font, symbol_text
from wholeword.reading.parsers.xml_documents import parse_xml
from wholeword.reading.records.text_builder import TextBuilder
from wholeword.reading.streams.decoding import utf8_blocks
from wholeword.reading.streams.unpacking import Package

_WORD_PARTS = ("document", "footnotes", "endnotes", "comments", "header", "footer")
_WORD_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# These hold tab stops, deleted and moved text, old formatting, a second copy of a text box, and
# pronunciation guides.
_NOT_TEXT = {"tabs", "del", "moveFrom", "rPrChange", "pPrChange", "Fallback", "rt"}
_WORD_XML = re.compile(r'progid="Word\.Document"|<w:(?:wordDocument|document)\s')
_OFF = ("0", "false", "off")


def _attribute(attributes: dict[str, str], name: str) -> str:
    return next((value for key, value in attributes.items() if key.rpartition(":")[2] == name), "")


class _Index:
    """This reads the parts that describe others: content types, relationships and styles."""

    def __init__(self) -> None:
        self.typed_parts: dict[str, str] = {}
        self.embedded: list[str] = []
        self.hidden_styles: set[str] = set()
        self._style = ""

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "Override":
            self.typed_parts[_attribute(attributes, "PartName").lstrip("/")] = _attribute(
                attributes, "ContentType"
            )
        elif name == "Relationship" and _attribute(attributes, "Type").lower().endswith("/afchunk"):
            self.embedded.append(_attribute(attributes, "Target"))
        elif name == "style":
            self._style = _attribute(attributes, "styleId")
        elif self._style and self._hides(name, _attribute(attributes, "val")):
            self.hidden_styles.add(self._style)

    def _hides(self, name: str, value: str) -> bool:
        return value in self.hidden_styles if name == "basedOn" else name == "vanish" and value not in _OFF

    def end(self, name: str) -> None:
        self._style = "" if name == "style" else self._style

    def text(self, text: str) -> None:
        pass


class _WordText:
    def __init__(self, package: OpenFile, hidden_styles: set[str]) -> None:
        self.lines = TextBuilder()
        self._package, self._hidden_styles = package, hidden_styles
        self._ignored = 0
        self._font = ""
        self._in_text = self._is_hidden = self._is_paragraph_hidden = False

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._ignored += name in _NOT_TEXT
        self._in_text = name == "t"
        if self._ignored:
            return
        if name == "r":
            self._font, self._is_hidden = "", self._is_paragraph_hidden
        elif name == "p":
            self.lines.add_break("\n\n")
            self._is_paragraph_hidden = False
        elif name in _WORD_CHARACTERS:
            self._add(_WORD_CHARACTERS[name])
        elif name == "sym":
            self._add_symbol(_attribute(attributes, "font"), _attribute(attributes, "char"))
        elif name == "rFonts":
            self._font = _attribute(attributes, "ascii")
        elif name == "vanish":
            self._is_hidden = _attribute(attributes, "val") not in _OFF
        elif name in ("rStyle", "pStyle") and _attribute(attributes, "val") in self._hidden_styles:
            self._is_hidden = True
            self._is_paragraph_hidden |= name == "pStyle"

    def end(self, name: str) -> None:
        self._ignored -= name in _NOT_TEXT
        self._in_text = False
        if name == "p":
            self.lines.add_break("\n\n")

    def text(self, text: str) -> None:
        if self._in_text and not self._ignored:
            is_symbols = self._font and is_symbol_font(self._font)
            self._add(symbol_text(self._package, self._font, text) if is_symbols else text)

    def _add_symbol(self, font: str, code: str) -> None:
        with suppress(ValueError):
            character = (
                int(code, 16).to_bytes(2).decode("utf-16-be") if len(code) <= 4 and code.isalnum() else " "
            )
            is_symbol = is_symbol_font(font) or "\uf000" <= character <= "\uf0ff"
            self._add(symbol_text(self._package, font, character) if is_symbol else character)

    def _add(self, text: str) -> None:
        if not self._is_hidden:
            self.lines.add(text)
        elif text.strip():
            self._package.note_hidden_text()


def docx_text(package: Package, attachments: Attachments) -> Iterator[bytes]:
    """Yield the body with its tables, notes, comments, headers and footers, and then the embedded parts."""
    names, index = sorted(package.archive.namelist()), _Index()
    for part in filter(
        re.compile(r"\[Content_Types\]\.xml|(?:word/)?(?:styles\d*\.xml|_rels/.*\.rels)").fullmatch, names
    ):
        if package.archive.getinfo(part).file_size:
            yield from (b"" for _ in parse_xml(package, package.part(part).blocks(), index))
    handler = _WordText(package, index.hidden_styles)
    for kind in _WORD_PARTS:
        usual_name = re.compile(rf"word/{kind}\d*\.xml")
        for part in names:
            if usual_name.fullmatch(part) or _has_type(index.typed_parts.get(part, ""), kind):
                for _ in parse_xml(package, package.part(part).blocks(), handler):
                    yield handler.lines.take().encode()
    targets = {
        normpath(join(folder, target)).lstrip("/") for target in index.embedded for folder in ("word", "")
    }
    embedded = [part for part in names if part in targets or basename(part).lower().startswith("afchunk")]
    for number, part in enumerate(embedded, 1):
        if package.archive.getinfo(part).file_size > package.limits.max_document_bytes:
            raise package.too_large("An embedded part")
        for text in attachments.texts(package.part(part).read(), f"embedded part {number:,}", name=part):
            handler.lines.add_break("\n\n")
            handler.lines.add(text)
            yield handler.lines.take().encode()


def is_word_xml(start: str) -> bool:
    return bool(_WORD_XML.search(start, 0, 1024))


def word_xml_text(file: OpenFile) -> Iterator[bytes]:
    handler = _WordText(file, set())
    return (handler.lines.take().encode() for _ in parse_xml(file, utf8_blocks(file), handler))


def _has_type(content_type: str, kind: str) -> bool:
    return content_type.endswith((f"wordprocessingml.{kind}+xml", f"wordprocessingml.{kind}.main+xml"))
