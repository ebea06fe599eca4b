"""This module reads the free text of HL7 version 2 messages: observations (OBX) and comments (NTE).

We do not use python-hl7. It has had no release since 2022, and it logs the text of a field that has a wrong
escape.
"""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.parsers.attachments import Attachments
from wholeword.reading.records.documents import in_groups, read_records
from wholeword.reading.records.line_records import line_records

_TEXT_FIELDS = ("OBX-5", "NTE-3")
_TEXT_TYPES = {"TX", "FT", "ST", ""}
# A capture from the network has these bytes around each message, and joined files have byte-order marks.
_FRAMING = "\x0b\x1c\ufeff \t"
_START = re.compile(rf"^[{_FRAMING}]*(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{{2,5}}?\1", re.MULTILINE)
_MESSAGE_START = re.compile(rb"[\x0b\x1c\xef\xbb\xbf \t]*MSH[^\w\s]{3}")
_SEGMENT = re.compile(r"[A-Z][A-Z\d]{2}(?:[^\w\s]|$)")
_LINE_BREAKS = (".br", ".sp", ".ce")


class _Separators(NamedTuple):
    field: str
    component: str
    repetition: str
    escape: str
    subcomponent: str


def is_hl7(start: str, suffix: str) -> bool:
    # A text that only quotes a message stays text, unless it is named as HL7.
    return bool(_START.search(start) if suffix == "hl7" else _START.match(start))


def read_hl7(file: OpenFile, attachments: Attachments) -> Iterator[Batch]:
    return read_records(file, in_groups(_records(file, attachments)), "message", _TEXT_FIELDS)


def _records(file: OpenFile, attachments: Attachments) -> Iterator[tuple[int, dict[str, str]]]:
    messages = (lines for _, lines in line_records(file, _MESSAGE_START.match, "A message"))
    for number, lines in enumerate((each for each in messages if _MESSAGE_START.match(each[0])), 1):
        header = lines[0].decode().lstrip(_FRAMING)
        declared = header[3:8].rstrip("\r\n")
        declared = declared[0] + declared[1:].partition(declared[0])[0]
        separators = _Separators(*declared, *"|^~\\&"[len(declared) :])
        observations, comments, patient = [], [], ""
        for segment in _segments(lines, separators.field):
            name, *fields = segment.split(separators.field, 6)
            fields += [""] * 5
            if name == "OBX" and fields[1] in _TEXT_TYPES:
                observations.append(_unescaped(file, fields[4], separators))
            elif name == "OBX" and fields[1] == "ED":
                observations += _embedded(file, attachments, fields[4], separators, f"message {number:,}")
            elif name == "NTE":
                comments.append(_unescaped(file, fields[2], separators))
            elif name == "PID":
                patient = fields[2].partition(separators.repetition)[0]
        texts = ("\n".join(each).strip() for each in (observations, comments))
        yield number, {**dict(zip(_TEXT_FIELDS, texts, strict=True)), "PID-3": patient}


def _segments(lines: list[bytes], separator: str) -> Iterator[str]:
    """Some systems leave line breaks in a report, so a line without a segment's name continues the last."""
    pieces: list[str] = []
    for line in map(bytes.decode, lines):
        line = line.rstrip("\r\n\x1c")
        bare = line.lstrip(_FRAMING)
        if bare[3:4] in (separator, "|") and _SEGMENT.match(bare):
            yield "\n".join(pieces).rstrip("\n")
            pieces = [bare]
        else:
            pieces.append(line)
    yield "\n".join(pieces).rstrip("\n")


@lru_cache(maxsize=16)
def _escape_pattern(escape: str) -> re.Pattern[str]:
    mark = re.escape(escape)
    return re.compile(rf"{mark}([FSRETHN]|\.[a-zA-Z]{{2}} ?[+-]?\d*+|[XCM][0-9a-fA-F]++){mark}")


def _unescaped(file: OpenFile, value: str, separators: _Separators) -> str:
    def meaning(match: re.Match[str]) -> str:
        code = match[1]
        if code in "FSRET":
            return separators["FSRET".index(code)]
        if code[0] == "X":
            data = bytes.fromhex(code[1 : len(code) - (len(code) - 1) % 2])
            with suppress(UnicodeError):
                return data.decode(file.encoding or "utf-8")
            return data.decode("cp1252", "replace")
        return "\n" if code.lower().startswith(_LINE_BREAKS) else " " if code.startswith(".sk") else ""

    # Two quotation marks are HL7's null.
    lines = "" if value == '""' else value.replace(separators.repetition, "\n")
    return _escape_pattern(separators.escape).sub(meaning, lines)


def _embedded(
    file: OpenFile, attachments: Attachments, value: str, separators: _Separators, position: str
) -> Iterator[str]:
    """Read a document that an observation carries as `source^type^subtype^encoding^data`."""
    *kinds, data = value.split(separators.component, 4)
    text, coding = _unescaped(file, data, separators), kinds[-1].lower() if kinds else ""
    try:
        if coding == "base64":
            content = binascii.a2b_base64(text + "==")
        else:
            content = bytes.fromhex(text) if coding == "hex" else text.encode()
    except ValueError:
        file.fault("attachment_left_out", position)
        return iter(())
    return attachments.texts(content, position, "text/html" if "HTML" in map(str.upper, kinds) else "")
