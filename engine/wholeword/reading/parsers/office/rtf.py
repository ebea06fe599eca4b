"""This module reads the text that a word processor shows for Rich Text Format.

We do not use striprtf. It reads the Symbol font as letters, so that 50 μg becomes 50 mg. It also gives
hidden and deleted text, and drops footnotes and text boxes.
"""

import re
from contextlib import suppress
from copy import copy
from dataclasses import dataclass

from wholeword.reading.files import OpenFile
from wholeword.reading.options import file_encoding
from wholeword.reading.parsers.office.symbol_fonts import is_symbol_font, symbol_text
from wholeword.reading.streams.byte_streams import DamagedError
from wholeword.reading.streams.decoding import undecoded_blocks

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|(?P<escaped>(?:\\'[0-9a-fA-F]{2})++)"
    rb"|\\(?P<literal>[\\{}])|\\(?P<symbol>.?)|(?P<brace>[{}])|(?P<text>[^\\{}\r\n\0]++)|[\r\n\0]++",
    re.DOTALL,
)
_SYMBOL_FIELD = re.compile(rb'[^}]{0,200}?SYMBOL (\d{1,3}) \\\\f "([\w ]{1,40})"')
_CHARACTERS = {
    **dict.fromkeys(("par", "line", "row", "nestrow", "\n", "\r"), "\n"),
    **dict.fromkeys(("sect", "page", "column"), "\n\n"),
    **dict.fromkeys(("tab", "cell", "nestcell", "pmartabql", "pmartabqc", "pmartabqr"), "\t"),
    **dict.fromkeys(("emspace", "enspace", "qmspace"), " "),
    "emdash": "—",
    "endash": "–",
    "bullet": "•",
    "~": "\xa0",
    "_": "-",
    "zwj": "\u200d",
    "zwnj": "\u200c",
    "lquote": "‘",
    "rquote": "’",
    "ldblquote": "“",
    "rdblquote": "”",
}
# A group that starts with `\*` is skipped too, unless it is one of the kinds below.
_NOT_TEXT = {
    *(
        "colortbl",
        "stylesheet",
        "info",
        "pict",
        "fldinst",
        "listtext",
        "pntext",
        "pntxta",
        "pntxtb",
        "xe",
        "tc",
    ),
    *("sp", "shprslt", "nonesttables", "listtable", "revtbl", "objdata", "title", "author", "template"),
}
# This text is stored in the middle of a sentence, but shown elsewhere.
_SET_ASIDE = {
    *("footnote", "annotation", "shptxt", "header", "headerl", "headerr", "headerf"),
    *("footer", "footerl", "footerr", "footerf"),
}
_HOLDS_TEXT = {*_SET_ASIDE, "shpinst", "moMath"}
_CODE_PAGES = {
    0: "cp1252",
    77: "mac_roman",
    128: "cp932",
    129: "cp949",
    130: "johab",
    134: "gbk",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
    254: "cp437",
    255: "cp850",
}


@dataclass
class _Font:
    name: str = ""
    encoding: str | None = None


@dataclass
class _Group:
    """A group starts with the settings of the group around it."""

    pieces: list[str]
    font: int | None = None
    fallback_length: int = 1
    """This many characters after a Unicode character repeat it for old readers."""
    skipped: bool = False
    hidden: bool = False
    deleted: bool = False
    in_font_table: bool = False


def rtf_file_text(file: OpenFile) -> bytes:
    data = bytearray()
    for block in undecoded_blocks(file):
        data += block
        if len(data) > file.limits.max_document_bytes:
            raise file.too_large("The content", "Save it as .docx")
    reader = _Reader(file, bytes(data), file.options.encoding)
    text = reader.read()
    if reader.outer_groups:
        raise DamagedError.of(file.name)
    file.summary.encoding = file.options.encoding or reader.code_page
    return text.encode()


def rtf_text(file: OpenFile, data: bytes) -> str:
    """Read RTF from a field or an attachment. It may be cut short, as a database does to a long value."""
    return _Reader(file, data, None).read()


class _Reader:
    def __init__(self, file: OpenFile, data: bytes, encoding: str | None) -> None:
        self._file, self._data, self._at = file, data, 0
        # A file that was saved again as Unicode still has its escapes in their own code page.
        self._forced_encoding = None if (encoding or "").startswith("utf") else encoding
        self.code_page = "cp1252"
        self._body: list[str] = []
        self._aside: list[str] = []
        self._group = _Group(self._body)
        self.outer_groups: list[_Group] = []
        self._fonts: dict[int | None, _Font] = {}
        self._default_font: int | None = 0
        self._undecoded = bytearray()
        self._fallback_left = 0
        self._field_was_read = False

    def read(self) -> str:
        while token := _TOKEN.match(self._data, self._at):
            self._at = token.end()
            match token.lastgroup:
                case "text" | "literal":
                    self._add_bytes(token[token.lastgroup], may_be_utf8=True)
                case "escaped":
                    self._add_bytes(bytes.fromhex(token[0].replace(b"\\'", b"").decode()))
                case "brace":
                    self._decode()
                    self._brace(token[0])
                case "word" | "number" | "symbol":
                    self._decode()
                    name = (token["word"] or token["symbol"]).decode("latin-1")
                    self._control(name, int(token["number"] or 1))
        self._decode()
        text = "\n\n".join(filter(None, ("".join(part).strip() for part in (self._body, self._aside))))
        # A character beyond U+FFFF comes as two halves.
        return text.replace("\t\n", "\n").encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def _brace(self, brace: bytes) -> None:
        self._fallback_left = 0
        if brace == b"{":
            self.outer_groups.append(self._group)
            self._group = copy(self._group)
            if len(self.outer_groups) > self._file.limits.max_nesting_depth:
                raise self._file.too_deep()
        elif self.outer_groups:
            self._group = self.outer_groups.pop()
            if not self.outer_groups:
                self._add("\n")

    def _control(self, name: str, number: int) -> None:
        group = self._group
        if name == "bin":
            self._at += max(0, number)
        elif self._fallback_left and name in _CHARACTERS and _CHARACTERS[name].strip("\n"):
            self._fallback_left -= 1
        elif name in _CHARACTERS:
            self._add(_CHARACTERS[name])
        elif name == "u":
            self._add(self._in_font(chr(number % 0x10000)))
            self._fallback_left = group.fallback_length
        elif name == "*":
            following = _TOKEN.match(self._data, self._at)
            group.skipped |= not following or (following["word"] or b"").decode() not in _HOLDS_TEXT
        elif name in _SET_ASIDE:
            group.pieces = self._aside
            self._add("\n")
        elif name in _NOT_TEXT or (name == "fldrslt" and self._field_was_read):
            if name == "fldinst":
                self._read_symbol_field()
            group.skipped = True
        else:
            self._set(name, number)

    def _set(self, name: str, number: int) -> None:
        group = self._group
        match name:
            case "f":
                group.font = number
                if group.in_font_table:
                    self._fonts[number] = _Font()
            case "fcharset" if group.in_font_table and group.font in self._fonts:
                self._fonts[group.font].encoding = _CODE_PAGES.get(number)
            case "fonttbl":
                group.in_font_table = True
            case "deff":
                self._default_font = number
            case "ansicpg":
                self.code_page = file_encoding(f"cp{number}") or self.code_page
            case "mac" | "pc" | "pca":
                self.code_page = {"mac": "mac_roman", "pc": "cp437", "pca": "cp850"}[name]
            case "uc":
                group.fallback_length = max(0, number)
            case "v":
                group.hidden = bool(number)
            case "deleted":
                group.deleted = bool(number)
            case "plain":
                group.font, group.hidden, group.deleted = None, False, False

    def _read_symbol_field(self) -> None:
        """Word writes an inserted symbol as a field's instruction, and usually leaves the result empty."""
        field = _SYMBOL_FIELD.match(self._data, self._at)
        self._field_was_read = bool(field)
        if field and self.outer_groups:
            font, character = field[2].decode(), chr(int(field[1]))
            self._group.skipped = self.outer_groups[-1].skipped
            self._add(symbol_text(self._file, font, character) if is_symbol_font(font) else character)

    def _font(self) -> _Font:
        return (
            self._fonts.get(self._default_font if self._group.font is None else self._group.font) or _Font()
        )

    def _in_font(self, text: str) -> str:
        name = self._font().name
        return (
            symbol_text(self._file, name, text) if is_symbol_font(name) and not self._group.skipped else text
        )

    def _add_bytes(self, data: bytes, may_be_utf8: bool = False) -> None:
        """Gather the bytes, since an escape and a plain letter may be the two halves of one character."""
        data, self._fallback_left = data[self._fallback_left :], max(0, self._fallback_left - len(data))
        if self._group.skipped:
            return
        # Some programs write UTF-8 into RTF without escapes.
        if may_be_utf8 and not data.isascii() and not self._forced_encoding:
            with suppress(UnicodeDecodeError):
                text = data.decode()
                self._decode()
                self._add(text)
                return
        self._undecoded += data

    def _decode(self) -> None:
        data, self._undecoded = self._undecoded, bytearray()
        if not data:
            return
        font = self._font()
        if self._group.in_font_table:
            font.name = font.name or data.decode("latin-1").partition(";")[0].strip()[:100]
        elif is_symbol_font(font.name):
            self._add(self._in_font(data.decode("latin-1")))
        else:
            text = data.decode(self._forced_encoding or font.encoding or self.code_page, "replace")
            if replaced := text.count("\ufffd"):
                self._file.fault("bad_bytes", f"byte {self._at:,} of the RTF", replaced)
            self._add(text)

    def _add(self, text: str) -> None:
        group = self._group
        if group.skipped or group.deleted or group.in_font_table:
            return
        if not group.hidden:
            group.pieces.append(text)
        elif text.strip():
            self._file.note_hidden_text()
