"""Bytes in any encoding -> blocks of valid UTF-8, with line ends as they were."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.options import codec_name
from wholeword.reading.streams.normalizing import Block
from wholeword.reading.streams.utf8 import ASCII, condense, is_utf8, last_whole_character

HEAD_BYTES = 64 << 10

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_DECLARATION = re.compile(
    rb"""<(?:\?xml[^>]{0,80}encoding|meta[^>]{0,200}charset) ?= ?["']?([\w-]{2,30})""", re.I
)
_WESTERN = "cp1252"
# Read as Windows-1252 these are `Ã©` and `â€`, which nobody writes.
_WESTERN_AS_UTF8 = re.compile(rb"\xc3[\xa0-\xbc]|\xe2\x80[\x80-\xbf]")
_LEGACY_ENCODINGS = (
    *(_WESTERN, "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "cp874"),
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949", "koi8-r", "iso8859-2", "mac-roman", "cp850"),
)
# Fewer bytes above ASCII than this say too little to overturn the commonest encoding.
_ENOUGH_EVIDENCE = 12
# A lone surrogate is in no valid text, so it can stand for bad bytes until they have been located.
_BAD = "\udfff"
codecs.register_error("wholeword-mark", lambda error: (_BAD, error.end))


def certain_encoding(head: bytes, named: str | None) -> str | None:
    """The encoding that a byte-order mark, the user or the pattern of zero bytes settles, in that order."""
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    if named and named not in ("utf-16", "utf-32"):
        return "utf-8" if named == "utf-8-sig" else named
    if named == "utf-32":
        return "utf-32-be" if head.startswith(b"\0\0") else "utf-32-le"
    if not named and b"\0" not in head:
        return None
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if named or max(even, odd) > max(len(head) // 32, 4 * min(even, odd), 2):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def preview(file: OpenFile) -> str:
    """The start of a file, decoded well enough to tell its format."""
    head = file.stream.head(HEAD_BYTES)
    encoding = certain_encoding(head, file.options.encoding) or "utf-8"
    return head.decode(encoding, "replace").lstrip("\ufeff")


def decoded_blocks(file: OpenFile) -> Iterator[Block]:
    """None is empty, and the first has no byte-order mark."""
    blocks = (block for block in _Decoder(file).blocks() if block.text)
    first = next(blocks, Block(b""))
    if text := first.text.removeprefix(codecs.BOM_UTF8):
        yield first._replace(text=text)
    yield from blocks


def utf8_blocks(file: OpenFile) -> Iterator[bytes]:
    return (block.text for block in decoded_blocks(file))


def line_lists(file: OpenFile, blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The lines of each block, with their ends."""
    open_line: list[bytes] = []
    size = 0
    for block in blocks:
        # A CR at the very end may be half of a CRLF.
        end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1)) + 1
        if end:
            text = b"".join([*open_line, memoryview(block)[:end]])
            # `readlines` is several times as fast, but knows only LF.
            lines = text.splitlines(keepends=True) if b"\r" in text else io.BytesIO(text).readlines()
            open_line, size = [], 0
        else:
            lines = []
        open_line.append(block[end:])
        size += len(block) - end
        if max(size, max(map(len, lines), default=0)) > file.limits.max_document_bytes:
            raise file.too_large("A line")
        yield lines
    yield b"".join(open_line).splitlines(keepends=True)


class _Decoder:
    """A file that starts in ASCII shows its encoding only later, so the choice waits for evidence."""

    def __init__(self, file: OpenFile) -> None:
        self.file = file
        head = file.stream.head(HEAD_BYTES)
        self.encoding = certain_encoding(head, file.options.encoding)
        self.declared = _declared_encoding(head)
        self.guessed = False
        self.incremental: codecs.IncrementalDecoder | None = None
        self.offset = 0
        file.summary.encoding = _shown(self.encoding or "utf-8")

    def blocks(self) -> Iterator[Block]:
        carried = b""
        for block in self.file.stream.blocks():
            block = carried + block
            end = last_whole_character(block)
            carried = block[end:]
            yield self._convert(block[:end], final=False)
        yield self._convert(carried, final=True)

    def _convert(self, block: bytes, final: bool) -> Block:
        # One stray byte can cause a guess of Windows-1252, which must not garble UTF-8 further on.
        may_be_utf8 = self.encoding in (None, "utf-8") or (self.guessed and self.encoding == _WESTERN)
        if may_be_utf8 and is_utf8(condensed := condense(block)):
            self.encoding = self.encoding or ("utf-8" if condensed else None)
            converted = Block(block, condensed)
        else:
            converted = Block(self._transcode(block, final))
        self.offset += len(block)
        return converted

    def _transcode(self, block: bytes, final: bool) -> bytes:
        self.encoding = self.encoding or self._choose(block)
        if self.guessed and self.encoding == _WESTERN and _WESTERN_AS_UTF8.search(block):
            return self._transcode_mixed(block)
        self.incremental = self.incremental or codecs.getincrementaldecoder(self.encoding)("wholeword-mark")
        try:
            text = self.incremental.decode(block, final or self.encoding == "utf-8")
        except UnicodeError:
            raise self._wrong_encoding() from None
        return self._without_bad_bytes(text)

    def _without_bad_bytes(self, text: str) -> bytes:
        if bad := text.count(_BAD):
            if bad > max(100, len(text) // 10):
                raise self._wrong_encoding()
            self._locate(text, bad)
            text = text.replace(_BAD, "\ufffd")
        return text.encode("utf-8", "replace")

    def _transcode_mixed(self, block: bytes) -> bytes:
        """Exports that were joined into one file can differ in their encoding."""
        lines = block.splitlines(keepends=True)
        text = "".join(
            line.decode("utf-8" if is_utf8(line) else _WESTERN, "wholeword-mark") for line in lines
        )
        self.file.note("mixed_encodings", "Lines that are valid UTF-8 were read as that")
        return self._without_bad_bytes(text)

    def _locate(self, text: str, bad: int) -> None:
        *before_each, _ = text.split(_BAD, 10)
        offset, line = self.offset, 1
        for index, before in enumerate(before_each):
            offset += len(before.encode(self.encoding or "utf-8", "replace"))
            line += before.count("\n")
            count = bad - index if index == len(before_each) - 1 else 1
            self.file.fault("bad_bytes", self._position(offset + index, line), count)

    def _position(self, offset: int, line_in_block: int) -> str:
        # Counting the lines of earlier blocks would slow every file down for the sake of a few.
        return f"byte {offset + 1:,}" if self.offset else f"line {line_in_block:,} (byte {offset + 1:,})"

    def _choose(self, block: bytes) -> str:
        text = block.decode("utf-8", "wholeword-mark")
        bad = text.count(_BAD)
        good = len(text) - len(text.encode("ascii", "ignore")) - bad
        if good >= bad or self.declared == "utf-8" or _is_noise(block):
            return "utf-8"
        encoding = self.declared or _guess(_without_utf8_lines(block))
        self.file.summary.encoding = _shown(encoding)
        if not self.declared:
            before = text[: text.index(_BAD)]
            self._state_guess(self._position(self.offset + len(before.encode()), before.count("\n") + 1))
        return encoding

    def _state_guess(self, position: str) -> None:
        self.guessed = True
        guess = self.file.summary.encoding
        if self.file.options.strict:
            fix = f"Set `encoding` (it may be {guess}), or mend the file."
            raise ReadError(f"{self.file.name} has bytes that are not UTF-8, first at {position}.", fix)
        message = f"Not UTF-8, so read as {guess}, which is a guess that `encoding` overrides"
        self.file.note("guessed_encoding", message, position)

    def _wrong_encoding(self) -> ReadError:
        message = f"Much of {self.file.name} is not valid {self.file.summary.encoding}."
        return ReadError(message, "Set `encoding` to the right one, or save the file as UTF-8.")


def _declared_encoding(head: bytes) -> str | None:
    is_markup = head.lstrip().startswith(b"<")
    declaration = _DECLARATION.search(head, 0, 4096) if is_markup else None
    name = declaration and codec_name(declaration[1].decode())
    if not name or name.startswith(("utf-16", "utf-32")):
        return None
    # Browsers read these labels as Windows-1252, so files rely on that.
    return _WESTERN if name in ("ascii", "iso8859-1") else name


def _above_ascii(block: bytes) -> bytes:
    return block.translate(None, ASCII)


def _is_noise(block: bytes) -> bool:
    """Whether the only bytes above ASCII are a few that Western text hardly has."""
    above = _above_ascii(block)
    return len(above) < _ENOUGH_EVIDENCE and not above.translate(None, b"\x81\x8d\x8f\x90\x9d\xfe\xff")


def _without_utf8_lines(block: bytes) -> bytes:
    return b"\n".join(line for line in block.splitlines() if not is_utf8(line))


def _guess(block: bytes) -> str:
    import chardet

    above = _above_ascii(block)
    fits_western = not re.search(rb"[\x81\x8d\x8f\x90\x9d]", above)
    if fits_western and len(above) < _ENOUGH_EVIDENCE and not re.search(rb"[\x80-\xff]{4}", block):
        return _WESTERN
    first = len(block) - len(block.lstrip(ASCII))
    sample = block[max(0, first - 200) :][: 4 * HEAD_BYTES]
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=_LEGACY_ENCODINGS, compat_names=False
    )
    scores = {codec_name(guess["encoding"] or _WESTERN): guess["confidence"] for guess in guesses}
    best = max(scores, key=scores.__getitem__)
    is_close = fits_western and scores.get(_WESTERN, 0) >= 0.95 * scores[best]
    return _WESTERN if is_close or best is None else best


def _shown(encoding: str) -> str:
    return re.sub(r"^cp(125\d)$", r"windows-\1", encoding)
