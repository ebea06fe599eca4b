"""This module decodes a file with the user's `encoding` or chardet's answer, and yields it as UTF-8."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile

HEAD_BYTES = 64 << 10

# These bytes say nothing about the encoding. A zero byte does, since it points to UTF-16.
_PLAIN_ASCII = bytes(range(1, 0x80))
# HTML and XML declare their encoding within this many bytes.
_DECLARATION_BYTES = 4096
# The first six are found in valid ASCII. The others have Windows supersets, which are safer guesses.
_NEVER_DETECTED = (
    *("utf-7", "hz", "iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr"),
    *("shift_jis_2004", "euc_kr", "tis-620"),
)
# A few accents fit many encodings about equally well, and Windows-1252 is by far the most common of them.
_WINDOWS_1252_BONUS = 0.1
# An ASCII file may have UTF-8 further on, and files that declare Latin-1 are really in Windows-1252.
_READ_AS = {None: "utf-8", "ascii": "utf-8", "utf-8-sig": "utf-8", "iso8859-1": "cp1252"}
_BYTE_ORDERS = ("utf-16-le", "utf-16-be")


def preview(file: OpenFile) -> str:
    """Return the start of the file's text, which stays to be read."""
    head = file.stream.head(HEAD_BYTES)
    if not file.encoding and head.lstrip(_PLAIN_ASCII):
        _detect_encoding(file, b"", file.stream.head(2 * HEAD_BYTES))
    return head.decode(file.encoding or "utf-8", "replace").lstrip("\ufeff")


def utf8_blocks(file: OpenFile) -> Iterator[bytes]:
    """Yield the file's text in non-empty blocks of whole characters, without the byte-order mark."""
    blocks = filter(None, _transcoded_blocks(file))
    if first := next(blocks, b"").removeprefix(codecs.BOM_UTF8):
        yield first
    yield from blocks


def undecoded_blocks(file: OpenFile) -> Iterator[bytes]:
    """Yield the bytes of a format that declares its own encodings. Only UTF-16 and UTF-32 are converted."""
    preview(file)
    if is_wide(file.encoding):
        yield from utf8_blocks(file)
        return
    file.summary.encoding = file.encoding or "utf-8"
    if file.stream.head(3) == codecs.BOM_UTF8:
        file.stream.read(3)
    yield from file.stream.blocks()


def is_wide(encoding: str | None) -> bool:
    return (encoding or "").startswith(("utf-16", "utf-32"))


def line_lists(file: OpenFile, blocks: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Yield the complete lines of each block, with their line ends."""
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


def _transcoded_blocks(file: OpenFile) -> Iterator[bytes]:
    """Pass ASCII through, and decode from the block in which the encoding first shows."""
    start, offset = preview(file)[:_DECLARATION_BYTES].encode(), 0
    file.summary.encoding = "utf-8"
    for block in (blocks := file.stream.blocks()):
        if not (file.encoding or block.isascii()):
            _detect_encoding(file, start, block + file.stream.head(HEAD_BYTES))
        if file.encoding:
            yield from _decode(file, file.encoding, chain([block], blocks), offset)
        else:
            offset += len(block)
            yield block


def _detect_encoding(file: OpenFile, ascii_start: bytes, data: bytes) -> None:
    """Show chardet the start of the file, and then the text from the first byte that is not ASCII."""
    import chardet

    telling = data.lstrip(_PLAIN_ASCII)
    start = ascii_start or data[: len(data) - len(telling)]
    candidates = chardet.detect_all(
        start[:_DECLARATION_BYTES] + telling[:HEAD_BYTES],
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB
        | chardet.EncodingEra.LEGACY_ISO
        | chardet.EncodingEra.LEGACY_MAC,
        exclude_encodings=_NEVER_DETECTED,
        compat_names=False,
    )
    best = max(
        candidates, key=lambda each: each["confidence"] + _WINDOWS_1252_BONUS * (each["encoding"] == "cp1252")
    )
    file.encoding = _READ_AS.get(best["encoding"], best["encoding"])
    if file.encoding in _BYTE_ORDERS:
        # chardet takes the high bytes of Indic scripts for tabs and line ends, and then swaps the order.
        spaces = {order: data.decode(order, "ignore").count(" ") for order in (file.encoding, *_BYTE_ORDERS)}
        file.encoding = max(spaces, key=spaces.__getitem__)
    is_declared = best["mime_type"] in ("text/html", "text/xml")
    file.encoding_is_guess = not is_declared and file.encoding not in ("utf-8", "utf-16", "utf-32")


def _decode(file: OpenFile, encoding: str, blocks: Iterable[bytes], offset: int) -> Iterator[bytes]:
    file.summary.encoding = name = re.sub(r"^cp(125\d)$", r"windows-\1", encoding)
    if file.encoding_is_guess:
        if file.options.strict:
            raise ReadError(
                f"{file.name} is not UTF-8.", f"Set `encoding` (it may be {name}), or save it as UTF-8."
            )
        file.note("guessed_encoding", f"It was read as {name}, which is a guess that `encoding` overrides")
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in chain(blocks, [b""]):
            offset += len(block)
            yield _decode_block(file, decoder, block, offset).encode()
    except UnicodeError:
        fix = "Set `encoding` to the right one, or save the file as UTF-8."
        raise ReadError(f"Much of {file.name} is not valid {name}.", fix) from None


def _decode_block(file: OpenFile, decoder: codecs.IncrementalDecoder, block: bytes, end: int) -> str:
    """Decode the block that ends at offset `end`. A few bad bytes are replaced, and many raise an error."""
    decoder.errors, state = "strict", decoder.getstate()
    try:
        return decoder.decode(block, final=not block)
    except UnicodeDecodeError as error:
        decoder.errors = "replace"
        decoder.setstate(state)
        text = decoder.decode(block, final=not block)
        if (replaced := text.count("\ufffd")) > max(100, len(text) // 10):
            raise
        file.fault("bad_bytes", f"byte {end - len(error.object) + error.start + 1:,}", replaced)
        return text
