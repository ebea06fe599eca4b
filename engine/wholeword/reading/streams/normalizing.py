"""This module normalises UTF-8 text to NFC and LF, and records where that changed it."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Python sorts a run of combining marks in quadratic time, so it is given short pieces.
_PIECE_BYTES = 2048
_LONGEST_RUN_OF_MARKS = 128


class Normalized(NamedTuple):
    text: bytes
    changes: NDArray[np.int64] = np.empty(0, np.int64)
    """These are sorted offsets into `text`, with at least one on each line that was changed."""


def normalize_string(text: str) -> tuple[bytes, bool]:
    """Return a document as normalised UTF-8, and whether normalisation changed it."""
    encoded = text.encode()
    # In a long text that is nearly all ASCII, it pays to test only the rest.
    is_nearly_ascii = len(encoded) > _PIECE_BYTES and len(encoded) < 1.1 * len(text)
    if "\r" not in text and (
        _is_composed(encoded) if is_nearly_ascii else unicodedata.is_normalized("NFC", text)
    ):
        return encoded, False
    return _normalize(encoded).text, True


def normalize_blocks(blocks: Iterable[bytes]) -> Iterator[Normalized]:
    """Hold back the last character of each block, since the next may begin with its accent or its LF."""
    held = b""
    for block in blocks:
        text = held + block
        end = character_boundary(text, len(text) - 1)
        yield _normalize(text[:end])
        held = text[end:]
    yield _normalize(held)


def character_boundary(text: bytes, at: int) -> int:
    """Return the last offset up to `at` that splits neither a letter from its marks nor a CR from its LF."""
    for offset in range(at, at - 4 * _LONGEST_RUN_OF_MARKS, -1):
        if not 0 < offset < len(text):
            return min(max(offset, 0), len(text))
        if _starts_stable_character(text, offset) and text[offset - 1 : offset + 1] != b"\r\n":
            return offset
    while text[at] & 0xC0 == 0x80:
        at -= 1
    return at


def _starts_stable_character(text: bytes, at: int) -> bool:
    """Say whether a character starts here that NFC leaves alone and never joins to the one before."""
    if text[at] & 0xC0 == 0x80:
        return False
    character = text[at : at + 4].decode("utf-8", "ignore")[0]
    is_hangul_tail = "\u1161" <= character <= "\u11c2"
    is_mark = unicodedata.category(character).startswith("M")
    return not is_mark and not is_hangul_tail and unicodedata.is_normalized("NFC", character)


def _normalize(text: bytes) -> Normalized:
    composed = Normalized(text) if _is_composed(text) else _compose(text)
    return _normalize_line_ends(composed) if b"\r" in text else composed


def _is_composed(text: bytes) -> bool:
    """Test for NFC. Of each run of ASCII only the last character matters, since a mark may follow it."""
    if text.isascii():
        return True
    data = np.frombuffer(text, np.uint8)
    matters = data >= 0x80
    matters[:-1] |= matters[1:]
    return unicodedata.is_normalized("NFC", str(data[matters].data, "utf-8"))


def _compose(text: bytes) -> Normalized:
    composed, changes, start = bytearray(), [], 0
    while start < len(text):
        end = character_boundary(text, start + _PIECE_BYTES)
        piece, start = text[start:end], end
        if piece.isascii() or unicodedata.is_normalized("NFC", piece.decode()):
            composed += piece
            continue
        for line in piece.splitlines(keepends=True):
            normalized = unicodedata.normalize("NFC", line.decode()).encode()
            if normalized != line:
                changes.append(len(composed) + len(normalized.rstrip()) - 1)
            composed += normalized
    return Normalized(bytes(composed), np.array(changes, np.int64))


def _normalize_line_ends(block: Normalized) -> Normalized:
    data = np.frombuffer(block.text, np.uint8)
    returns = np.flatnonzero(data == ord("\r"))
    removed = returns[data.take(returns + 1, mode="clip") == ord("\n")]
    changes = np.sort(np.concatenate([block.changes, returns]))
    text = block.text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Normalized(text, changes - np.searchsorted(removed, changes))
