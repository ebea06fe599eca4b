"""This module parses a stream of JSON one value at a time, so that memory and damage stay within a value.

We do not use ijson. It gives up the whole file at one NaN, raw tab or trailing comma, silently turns half a
surrogate pair into `?`, and needs quadratic time for a long string (0.1 s for 4 MiB, 1.4 s for 16 MiB).
"""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import orjson

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.streams.decoding import utf8_blocks

BROKEN, LARGE = object(), object()

_CONTAINERS = {dict, list}
_LONGEST_COMMENT = 4096
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_SCALAR = re.compile(_STRING + rb'|[^][{},:"\s]++(?=.)', re.DOTALL)
_NEXT_BRACKET = re.compile(rb'(?:[^][{}"]++|' + _STRING + rb")*+([][{}])", re.DOTALL)
_KEY_OR_VALUE = re.compile(_STRING + rb'?|[^][{},:"\s]++|[\[{]', re.DOTALL)
_VALUES_PER_TERM = 5
_COMMENT = rb"(?://|```)[^\r\n]*+"
_GAP = re.compile(rb"(?:[\s,:]++|" + _COMMENT + rb"[\r\n])*+")
_STRING_OR_MISTAKE = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[]}])|' + _COMMENT, re.DOTALL)


def whole_json(file: OpenFile) -> Any:
    """Parse the whole file as one value. This is for a glossary, which is held in memory anyway."""
    text = b"".join(utf8_blocks(file))
    if _has_more_values(text, _VALUES_PER_TERM * file.limits.max_glossary_terms + 100):
        raise file.limits.exceeded(
            "max_glossary_terms", f"{file.name} has too many entries", "Save it as CSV"
        )
    if (value := _parse(file, text)) is not BROKEN:
        return value
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise _not_json(file, error.lineno) from None


def parse_value(file: OpenFile, text: bytes) -> Any:
    _refuse_many_values(file, text)
    return _parse(file, text)


def _refuse_many_values(file: OpenFile, text: bytes) -> None:
    if _has_more_values(text, file.limits.max_record_values):
        raise file.too_many_values("a record with too many values")


def _has_more_values(text: bytes, most: int) -> bool:
    """Count values before parsing, since three bytes of JSON can take a hundred bytes of memory."""
    return len(text) > most and any(islice(_KEY_OR_VALUE.finditer(text), most, None))


def _parse(file: OpenFile, text: bytes) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        value = _parse_leniently(file, text)
    refuse_deep_nesting(file, [value])
    return value


def _parse_leniently(file: OpenFile, text: bytes) -> Any:
    """Accept NaN, lone surrogates, raw tabs, comments, trailing commas and a byte-order mark."""
    mended = _STRING_OR_MISTAKE.sub(lambda match: match[1] or b"", text)
    try:
        return json.loads(mended.decode().strip("\ufeff\x1e, \t\r\n"), strict=False)
    except RecursionError:
        raise file.too_deep() from None
    except ValueError:
        return BROKEN


def refuse_deep_nesting(file: OpenFile, values: list[Any]) -> None:
    for _ in range(file.limits.max_nesting_depth + 1):
        containers = [
            each.values() if type(each) is dict else each for each in values if type(each) in _CONTAINERS
        ]
        if not containers:
            return
        values = list(chain.from_iterable(containers))
    raise file.too_deep()


def _not_json(file: OpenFile, line: int) -> ReadError:
    message = f"{file.name} is not valid JSON, or is cut short, from line {line:,} on."
    return ReadError(message, "Export it again, or set `format` if it is of another kind.")


class Cursor:
    """The cursor finds where values begin and end, so that each can be parsed, or fail, alone."""

    def __init__(self, file: OpenFile) -> None:
        self.file = file
        self._blocks = utf8_blocks(file)
        self._buffer = b""
        self._at = self._dropped = self._lines_dropped = 0

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    def peek(self) -> bytes:
        """Return the first byte of the next value or closing bracket, or nothing at the end of the file."""
        while True:
            self._at = _GAP.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            first = self._buffer[self._at : self._at + 1]
            if first not in b"/`" or not self._extend(_LONGEST_COMMENT):
                return b"" if self._buffer[self._at : self._at + 4] == b"```" else first

    def inside(self, closing: bytes) -> Iterator[None]:
        """Step into the array or object at the cursor, and yield before each item."""
        self._at += 1
        while self.peek() != closing:
            yield
        self._at += 1

    def value(self, up_to: int | None = None) -> Any:
        """Parse the next value. If it is longer than `up_to`, leave it in place and return `LARGE`."""
        largest = self.file.limits.max_document_bytes
        first = self.peek()
        while (end := self._end_of_container() if first in (b"[", b"{") else self._end_of_scalar()) is None:
            if not up_to:
                _refuse_many_values(self.file, self._buffer[self._at :])
            if not self._extend(min(largest, up_to or largest)):
                break
        size = (end or len(self._buffer)) - self._at
        if up_to and size > min(up_to, largest, self.file.limits.max_record_values):
            return LARGE
        if size > largest:
            raise self.file.too_large("A record")
        if end is None:
            raise self.not_json()
        text, self._at = self._buffer[self._at : end], end
        return parse_value(self.file, text)

    def not_json(self) -> ReadError:
        return _not_json(self.file, self._lines_dropped + self._buffer.count(b"\n", 0, self._at) + 1)

    def _end_of_scalar(self) -> int | None:
        match = _SCALAR.match(self._buffer, self._at)
        if not match and self._buffer.startswith((b"]", b"}"), self._at):
            raise self.not_json()
        return match.end() if match else None

    def _end_of_container(self) -> int | None:
        depth, at, deepest = 0, self._at, self.file.limits.max_nesting_depth
        while match := _NEXT_BRACKET.match(self._buffer, at):
            depth, at = depth + (1 if match[1] in b"[{" else -1), match.end()
            if depth == 0:
                return at
            if depth > deepest:
                raise self.file.too_deep()
        return None

    def _extend(self, up_to: int) -> bool:
        """Double what is left of the buffer, which keeps the time of searching it again linear."""
        left = len(self._buffer) - self._at
        blocks, size = [], 0
        while size <= left <= up_to and (block := next(self._blocks, b"")):
            blocks.append(block)
            size += len(block)
        if blocks:
            self._lines_dropped += self._buffer.count(b"\n", 0, self._at)
            self._buffer, self._dropped, self._at = (
                b"".join([self._buffer[self._at :], *blocks]),
                self.offset,
                0,
            )
        return bool(blocks)
