"""Folding UTF-8 to NFC and LF, without decoding the text that cannot need it."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wholeword.reading.streams.utf8 import ASCII, character_start, condense

Offsets = NDArray[np.int64]

_NO_OFFSETS: Offsets = np.empty(0, np.int64)
# Python sorts a run of marks in quadratic time, so it is given short stretches.
_STRETCH_BYTES = 2048
_LONGEST_RUN_OF_MARKS = 128
# Below this size, NumPy's overhead is more than it saves.
_SHORT_TEXT = 4000

_UNSEEN, _STABLE, _UNSTABLE = 0, 1, 2
_stability = np.zeros(0x10000, np.uint8)
"""Filled in as characters are met. All beyond the Basic Multilingual Plane count as unstable."""


class Folded(NamedTuple):
    text: bytes
    changes: Offsets = _NO_OFFSETS
    """Sorted offsets into `text`, at least one on each line that was changed."""


class Block(NamedTuple):
    text: bytes
    """Whole characters of valid UTF-8."""
    condensed: bytes | None = None
    """What `condense` made of it, if the decoder has that at hand."""


def fold_string(text: str) -> tuple[bytes, bool]:
    """A document as folded UTF-8, and whether folding changed it."""
    encoded = text.encode()
    if "\r" not in text and (
        text.isascii() or (len(text) < _SHORT_TEXT and unicodedata.is_normalized("NFC", text))
    ):
        return encoded, False
    folded = fold(encoded, condense(encoded))
    return folded.text, len(folded.changes) > 0


def fold_blocks(blocks: Iterable[bytes | Block]) -> Iterator[Folded]:
    """Each block waits for the next, which may begin with its last letter's accent or its last CR's LF."""
    held = Block(b"")
    for each in blocks:
        block = each if isinstance(each, Block) else Block(each)
        if not block.text:
            yield Folded(b"")
        elif held.text.endswith(b"\r") or not _starts_stable(block.text, 0):
            end = between_characters(held.text, len(held.text) - 1)
            yield fold(held.text[:end])
            held = Block(held.text[end:] + block.text)
        else:
            yield fold(*held)
            held = block
    yield fold(*held)


def fold(text: bytes, condensed: bytes | None = None) -> Folded:
    composed = Folded(text) if _is_plainly_stable(text, condensed) else _compose(text)
    return _fold_line_ends(composed) if b"\r" in text else composed


def _is_plainly_stable(text: bytes, condensed: bytes | None) -> bool:
    if condensed is None or 4 * len(condensed) > len(text):
        return text.isascii()
    return all(map(_is_stable, set(condensed.translate(None, ASCII).decode())))


def _fold_line_ends(folded: Folded) -> Folded:
    data = np.frombuffer(folded.text, np.uint8)
    returns = np.flatnonzero(data == ord("\r"))
    removed = returns[data.take(returns + 1, mode="clip") == ord("\n")]
    changes = np.sort(np.concatenate([folded.changes, returns]))
    if len(removed) == len(returns):
        # One byte is found many times sooner than two.
        text = folded.text.replace(b"\r", b"")
    else:
        text = folded.text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Folded(text, changes - np.searchsorted(removed, changes))


def _compose(text: bytes) -> Folded:
    suspects = _unstable_offsets(text)
    if not len(suspects):
        return Folded(text)
    pieces, changes = [], []
    copied = checked = growth = index = line_by_line_until = 0
    while index < len(suspects):
        suspect = int(suspects[index])
        start = max(checked, character_start(text, suspect - 1))
        # Most text is composed already, so several lines are tried at once.
        is_one_line = suspect < line_by_line_until
        end = (text.find if is_one_line else text.rfind)(b"\n", suspect, suspect + _STRETCH_BYTES)
        end = end if end >= 0 else between_characters(text, suspect + _STRETCH_BYTES, 1)
        stretch = text[start:end].decode()
        if (normalized := unicodedata.normalize("NFC", stretch)) != stretch:
            if not is_one_line:
                line_by_line_until = max(end, suspect + 1)
                continue
            composed = normalized.encode()
            pieces += [text[copied:start], composed]
            changes.append(start + growth + min(suspect - start, len(composed) - 1))
            copied, growth = end, growth + len(composed) - (end - start)
        checked = end
        index = int(suspects.searchsorted(checked))
    return Folded(b"".join([*pieces, text[copied:]]), np.array(changes, np.int64))


def _unstable_offsets(text: bytes) -> Offsets:
    data = np.frombuffer(text, np.uint8)
    # Nothing below U+0300, whose first byte is CC, can change or join what precedes it.
    starts = np.flatnonzero(data >= 0xCC)
    if not len(starts):
        return starts
    first, second, third = (data.take(starts + step, mode="clip").astype(np.uint16) for step in range(3))
    two_bytes = (first & 0x1F) << 6 | second & 0x3F
    points = np.where(first < 0xE0, two_bytes, two_bytes << 6 | third & 0x3F)
    stability = _stability.take(points)
    if not stability.all():
        for point in np.unique(points[stability == _UNSEEN]).tolist():
            _stability[point] = _STABLE if _is_stable(chr(point)) else _UNSTABLE
        stability = _stability.take(points)
    return starts.compress((stability == _UNSTABLE) | (first >= 0xF0))


@lru_cache(maxsize=4096)
def _is_stable(character: str) -> bool:
    """Whether NFC leaves the character alone and never joins it to the one before."""
    is_hangul_tail = "\u1161" <= character <= "\u11c2"
    is_mark = unicodedata.category(character).startswith("M")
    return not is_mark and not is_hangul_tail and unicodedata.is_normalized("NFC", character)


def _starts_stable(text: bytes, at: int) -> bool:
    return text[at] & 0xC0 != 0x80 and _is_stable(text[at : at + 4].decode("utf-8", "ignore")[0])


def between_characters(text: bytes, at: int, direction: int = -1) -> int:
    """The nearest offset from `at`, backwards or forwards (1), that parts no letter from its marks."""
    for offset in range(at, at + direction * 4 * _LONGEST_RUN_OF_MARKS, direction):
        if not 0 < offset < len(text):
            return min(max(offset, 0), len(text))
        if _starts_stable(text, offset) and text[offset - 1 : offset + 1] != b"\r\n":
            return offset
    return character_start(text, at)
