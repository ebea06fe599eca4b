"""Folding UTF-8 to NFC and LF, without decoding the text that cannot need it."""

import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Offsets = NDArray[np.int64]

_NO_OFFSETS: Offsets = np.empty(0, np.int64)
# Python sorts a run of marks in quadratic time, so it is given short stretches.
_STRETCH_BYTES = 2048
_LONGEST_RUN_OF_MARKS = 128
# Below this size, NumPy's overhead is more than it saves.
_SHORT_TEXT = 1000

_UNSEEN, _STABLE, _UNSTABLE = 0, 1, 2
_stability = np.zeros(0x10000, np.uint8)
"""Filled in as characters are met. All beyond the Basic Multilingual Plane count as unstable."""


class Folded(NamedTuple):
    text: bytes
    changes: Offsets = _NO_OFFSETS
    """Sorted offsets into `text`, at least one on each line that was changed."""


def fold_string(text: str) -> tuple[bytes, bool]:
    """A document as folded UTF-8, and whether folding changed it."""
    encoded = text.encode()
    if "\r" not in text and (
        text.isascii() or (len(text) < _SHORT_TEXT and unicodedata.is_normalized("NFC", text))
    ):
        return encoded, False
    folded = fold(encoded)
    return folded.text, len(folded.changes) > 0


def fold_blocks(blocks: Iterable[bytes]) -> Iterator[Folded]:
    """Each block's last character waits for the next block, which may hold its accent or its LF."""
    carried = b""
    for block in blocks:
        end = _stable_start(block, len(block) - 1, -1)
        if end and block[end - 1 : end + 1] == b"\r\n":
            end -= 1
        if end == 0 and len(carried) < _STRETCH_BYTES:
            carried += block
            continue
        yield fold(b"".join([carried, memoryview(block)[:end]]))
        carried = block[end:]
    yield fold(carried)


def fold(text: bytes) -> Folded:
    composed = Folded(text) if text.isascii() else _compose(text)
    return _fold_line_ends(composed) if b"\r" in text else composed


def _fold_line_ends(folded: Folded) -> Folded:
    data = np.frombuffer(folded.text, np.uint8)
    returns = np.flatnonzero(data == ord("\r"))
    removed = returns[data.take(returns + 1, mode="clip") == ord("\n")]
    changes = np.sort(np.concatenate([folded.changes, returns]))
    text = folded.text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return Folded(text, changes - np.searchsorted(removed, changes))


def _compose(text: bytes) -> Folded:
    suspects = _unstable_offsets(text)
    pieces, changes = [], []
    copied = checked = growth = index = 0
    while index < len(suspects):
        suspect = int(suspects[index])
        start = max(checked, _character_start(text, suspect - 1))
        end = text.find(b"\n", suspect, suspect + _STRETCH_BYTES)
        checked = end if end >= 0 else _stable_start(text, suspect + _STRETCH_BYTES, 1)
        stretch = text[start:checked]
        composed = unicodedata.normalize("NFC", stretch.decode()).encode()
        if composed != stretch:
            pieces += [text[copied:start], composed]
            changes.append(start + growth + min(suspect - start, len(composed) - 1))
            copied, growth = checked, growth + len(composed) - len(stretch)
        index = int(suspects.searchsorted(checked))
    return Folded(b"".join([*pieces, text[copied:]]), np.array(changes, np.int64))


def _unstable_offsets(text: bytes) -> Offsets:
    data = np.frombuffer(text, np.uint8)
    # Nothing below U+0300, whose first byte is CC, can change or join what precedes it.
    starts = np.flatnonzero(data >= 0xCC)
    first, second, third = (data.take(starts + step, mode="clip").astype(np.uint16) for step in range(3))
    two_bytes = (first & 0x1F) << 6 | second & 0x3F
    points = np.where(first < 0xE0, two_bytes, two_bytes << 6 | third & 0x3F)
    stability = _stability[points]
    if not stability.all():
        for point in np.unique(points[stability == _UNSEEN]).tolist():
            _stability[point] = _STABLE if _is_stable(chr(point)) else _UNSTABLE
        stability = _stability[points]
    return starts.compress((stability == _UNSTABLE) | (first >= 0xF0))


def _is_stable(character: str) -> bool:
    """Whether NFC leaves the character alone and never joins it to the one before."""
    is_hangul_tail = "\u1161" <= character <= "\u11c2"
    is_mark = unicodedata.category(character).startswith("M")
    return not is_mark and not is_hangul_tail and unicodedata.is_normalized("NFC", character)


def _character_start(text: bytes, at: int) -> int:
    while 0 < at < len(text) and text[at] & 0xC0 == 0x80:
        at -= 1
    return max(at, 0)


def _stable_start(text: bytes, at: int, direction: int) -> int:
    """The nearest offset from `at`, forwards (1) or backwards (-1), where text can be folded in two parts."""
    for offset in range(at, at + direction * 4 * _LONGEST_RUN_OF_MARKS, direction):
        if not 0 < offset < len(text):
            return min(max(offset, 0), len(text))
        is_start = text[offset] & 0xC0 != 0x80
        if is_start and _is_stable(text[offset : offset + 4].decode("utf-8", "ignore")[0]):
            return offset
    return _character_start(text, at)


def between_characters(text: bytes, at: int) -> int:
    """An offset at or shortly before `at` that parts no letter from its marks."""
    return _stable_start(text, at, -1)
