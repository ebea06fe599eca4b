"""This module makes files that the default limits must refuse, for the tests and the benchmark of reading."""

import bz2
import gzip

from support.inputs.files import zip_of
from wholeword.limits import MIB


def gzip_bomb(start, unit):
    """Return a file that unpacks to 4 GiB."""
    return gzip.compress(start) + gzip.compress(unit * (MIB // len(unit))) * 4096


def crowded_zip(count):
    archive = zip_of({"a": ""})
    start, end = archive.index(b"PK\x01\x02"), archive.index(b"PK\x05\x06")
    index = archive[start:end] * count
    return archive[:start] + index + archive[end : end + 12] + len(index).to_bytes(4, "little") + archive[-6:]


def nested(content, depth):
    return nested(zip_of({"inner": content}), depth - 1) if depth else content


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
HOSTILE_FILES = {
    "lines.jsonl.gz": (lambda: gzip_bomb(b'{"text": "a"}', b"\n"), "MAX_UNPACK_RATIO"),
    "tags.xml.gz": (lambda: gzip_bomb(b"<a>", b"<b/>"), "MAX_UNPACK_RATIO"),
    "rows.csv.bz2": (lambda: bz2.compress(b"a\n" * 2**14) * 2**17, "MAX_UNPACK_RATIO"),
    "rows.zip": (lambda: zip_of({"rows.csv": b"a\n" * 40 * MIB}), "MAX_UNPACK_RATIO"),
    "crowd.zip": (lambda: crowded_zip(1_500_000), "MAX_ARCHIVE_MEMBERS"),
    "onion.zip": (lambda: nested(b"text", 50), "MAX_ARCHIVE_DEPTH"),
    "deep.json": (lambda: b"[" * 10 * MIB, "MAX_NESTING_DEPTH"),
    "deep.xml": (lambda: b"<a>" * 3 * MIB, "MAX_NESTING_DEPTH"),
    "line.jsonl": (lambda: b'{"text": "' + b"a" * 70 * MIB, "MAX_DOCUMENT_BYTES"),
    "values.jsonl": (lambda: b'{"text": [' + b"{}," * 15 * MIB + b"{}]}", "MAX_RECORD_VALUES"),
    "commas.csv": (lambda: b"id,text\n" + b"," * 60 * MIB, "MAX_COLUMNS"),
    "laughs.xml": (lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><a>&e9;</a>'.encode(), "never expanded"),
    "attributes.html": (lambda: b"<html>text" + b"<a " * 10 * MIB, "damaged"),
}
"""Each name has the function that makes the file, and words that its refusal must contain."""
