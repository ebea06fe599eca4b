"""This module splits running text into documents: the whole file, passages, paragraphs or lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

import numpy as np

from wholeword.limits import MIB
from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.streams.normalizing import Normalized, character_boundary, normalize_blocks

WHOLE_TEXT_BYTES = 128 << 10
"""A larger text file is more likely a collection than one document."""
WHOLE_DOCUMENT_BYTES = MIB
"""This is the same threshold for formats that are made to hold one document, such as PDF."""
PASSAGE_BYTES = 4 << 10
LATER_PASSAGE_BYTES = 16 << 10
"""Passages are longer after the first 4 MiB, which give enough to hold out. Longer ones cost less."""

_LATER_FROM = 4 * MIB
_LONGEST_PASSAGE = 32 << 10
_SHORTEST_LAST_PASSAGE = PASSAGE_BYTES // 4
_HELD_BLOCKS = 64
_WHITESPACE = b" \t\n\x0b\x0c"
_SEPARATORS = {"line": re.compile(rb"\n"), "paragraph": re.compile(rb"\n[ \t]*\n")}

Span = tuple[int, int]


def split_text(file: OpenFile, blocks: Iterable[bytes], whole_up_to: int) -> Iterator[Batch]:
    """Split blocks of valid UTF-8. Only whitespace at the ends of the text, or of its lines, is lost."""
    unit = file.options.document
    normalized = _trimmed(normalize_blocks(blocks))
    if unit in ("auto", "file"):
        largest = file.limits.max_document_bytes
        start, size = [], 0
        for block in normalized:
            start.append(block)
            size += len(block.text)
            if size > (largest if unit == "file" else min(largest, whole_up_to)):
                break
            yield Batch()
        else:
            file.summary.document = "file"
            whole = _join(start)
            yield _batch(whole, [(0, size)] if size else [])
            return
        if unit == "file":
            raise file.too_large("The text", "Leave `document` unset to have it cut into passages")
        normalized, unit = chain(start, normalized), "passage"
    file.summary.document = unit
    yield from _passages(normalized) if unit == "passage" else _separated(file, normalized, _SEPARATORS[unit])


def _passages(blocks: Iterable[Normalized]) -> Iterator[Batch]:
    rest, offset = Normalized(b""), 0
    for block in blocks:
        rest = _join([rest, block])
        # A boundary is chosen with the longest passage in view, so it does not depend on the blocks.
        boundaries = _passage_boundaries(
            rest.text, offset, len(rest.text) - _LONGEST_PASSAGE - _SHORTEST_LAST_PASSAGE
        )
        yield _batch(rest, list(pairwise(boundaries)), passages=True)
        rest, offset = _slice(rest, boundaries[-1], len(rest.text)), offset + boundaries[-1]
    size = len(rest.text)
    boundaries = [
        cut
        for cut in _passage_boundaries(rest.text, offset, size)
        if cut == 0 or cut <= size - _SHORTEST_LAST_PASSAGE
    ]
    yield _batch(rest, list(pairwise([*boundaries, size])) if size else [], passages=True)


def _passage_boundaries(text: bytes, offset: int, stop: int) -> list[int]:
    """Return the passages' boundaries. They fall before whitespace, so they split no word."""
    boundaries, start = [0], 0
    while start < stop:
        earliest = start + (PASSAGE_BYTES if offset + start < _LATER_FROM else LATER_PASSAGE_BYTES)
        latest = start + _LONGEST_PASSAGE
        cut = text.find(b"\n", earliest, latest)
        if cut < 0:
            cut = _boundary_in_line(text, earliest, latest)
        if text[cut - 1] in _WHITESPACE and (size := len(text[start:cut].rstrip())):
            cut = start + size
        boundaries.append(start := cut)
    return boundaries


def _boundary_in_line(text: bytes, earliest: int, latest: int) -> int:
    if latest >= len(text):
        return len(text)
    for separator in (b" ", b"\t", "。".encode()):
        if (cut := text.find(separator, earliest, latest)) >= 0:
            return cut
    return character_boundary(text, latest)


def _separated(file: OpenFile, blocks: Iterable[Normalized], separator: re.Pattern[bytes]) -> Iterator[Batch]:
    rest = Normalized(b"")
    for block in chain(blocks, [Normalized(b"\n\n")]):
        searched = max(rest.text.rfind(b"\n"), 0)
        rest = _join([rest, block])
        spans, start = [], 0
        for match in separator.finditer(rest.text, searched):
            piece = rest.text[start : match.start()]
            if size := len(piece.strip()):
                first = match.start() - len(piece.lstrip())
                spans.append((first, first + size))
            start = match.end()
        if (
            max(end - first for first, end in [*spans, (start, len(rest.text))])
            > file.limits.max_document_bytes
        ):
            raise file.too_large(f"A {file.summary.document}", "Set `document` to `passage`")
        yield _batch(rest, spans)
        rest = _slice(rest, start, len(rest.text))


def _trimmed(blocks: Iterable[Normalized]) -> Iterator[Normalized]:
    """Drop the whitespace at both ends of the text, where editors add and remove it unasked."""
    held: list[Normalized] = []
    for block in blocks:
        if not held:
            block = _slice(block, len(block.text) - len(block.text.lstrip()), len(block.text))
            held = [block] if block.text else []
        elif (block.text and not block.text.isspace()) or len(held) > _HELD_BLOCKS:
            yield from held
            held = [block]
        elif block.text:
            held.append(block)
    last = _join(held)
    yield _slice(last, 0, len(last.text.rstrip()))


def _join(blocks: list[Normalized]) -> Normalized:
    if len(blocks) < 2:
        return blocks[0] if blocks else Normalized(b"")
    changes, start = [], 0
    for block in blocks:
        changes.append(block.changes + start)
        start += len(block.text)
    return Normalized(b"".join(block.text for block in blocks), np.concatenate(changes))


def _slice(block: Normalized, start: int, end: int) -> Normalized:
    changes = block.changes[(block.changes >= start) & (block.changes < end)]
    return Normalized(block.text[start:end], changes - start)


def _batch(block: Normalized, spans: list[Span], passages: bool = False) -> Batch:
    view, normalized = memoryview(block.text), 0
    if len(block.changes) and spans:
        before = np.searchsorted(block.changes, spans)
        normalized = int(np.count_nonzero(before[:, 0] < before[:, 1]))
    return Batch([view[start:end] for start, end in spans], normalized=normalized, passages=passages)
