"""JSON Lines, and JSON of any shape, as streams of records."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
import orjson

from wholeword.corpus.reading.decoding import line_lists, utf8_blocks
from wholeword.corpus.reading.fields import TEXT_NAMES, plain_name
from wholeword.corpus.reading.files import OpenFile
from wholeword.corpus.reading.records import Records
from wholeword.errors import ReadError

_BROKEN = object()
_CHAT_NAMES = {"messages", "conversations", "conversation"}
# A string, the start of one that the buffer cuts short, a mark, or a number or keyword.
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|"|[][{},:]|[^][{},:"\s]++', re.DOTALL)
_BRACKET = re.compile(rb'(?:[^][{}"]++|"(?:[^"\\]++|\\.)*+")*+([][{}])', re.DOTALL)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)


def json_lines(file: OpenFile) -> Iterator[Records]:
    number = 0
    for lines in line_lists(file, utf8_blocks(file)):
        records: Records = []
        for line in lines:
            number += 1
            if line.isspace():
                continue
            record = parse_value(file, line)
            if record is _BROKEN:
                file.fault("broken_record", f"line {number:,}")
            else:
                records.append((number, record))
        yield records


def parse_value(file: OpenFile, text: bytes) -> Any:
    try:
        value = orjson.loads(text)
    except orjson.JSONDecodeError:
        value = _parse_leniently(file, text)
    if _is_deeper(value, file.limits.max_nesting_depth):
        raise file.too_deep()
    return value


def _parse_leniently(file: OpenFile, text: bytes) -> Any:
    """Python writes NaN and lone surrogates, and people leave raw tabs, trailing commas and a BOM."""
    try:
        return json.loads(text.decode().strip("\ufeff\x1e, \t\r\n"), strict=False)
    except RecursionError:
        raise file.too_deep() from None
    except ValueError:
        return _BROKEN


def _is_deeper(value: Any, levels: int) -> bool:
    if type(value) is dict:
        value = value.values()
    elif type(value) is not list:
        return False
    if levels == 0:
        return True
    for inner in value:  # noqa: SIM110 (this runs for every record, and a generator takes twice as long)
        if type(inner) in (dict, list) and _is_deeper(inner, levels - 1):
            return True
    return False
