"""This module reads titles and abstracts from PubMed's export (MEDLINE, `.nbib`) and from RIS."""

import re
from collections.abc import Iterator
from itertools import pairwise

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.records.documents import in_groups, read_records
from wholeword.reading.records.line_records import line_records
from wholeword.reading.streams.decoding import preview

_TAGGED = re.compile(r"([A-Z][A-Z\d]{1,3})(?:\s{1,2}|(?<=\w{4}))[-–](?:\s|$)(.*)")
_RECORD_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:PMID- |TY {1,2}- )")
_TAGS = {"title": ("TI", "T1", "BTI"), "abstract": ("AB", "N2", "OAB")}


def is_medline(start: str, suffix: str) -> bool:
    return _has_records(start, r"PMID- \d")


def is_ris(start: str, suffix: str) -> bool:
    return _has_records(start, r"TY {1,2}- [A-Z]")


def _has_records(start: str, first_tag: str) -> bool:
    """A database may write a few lines about itself above the first record."""
    return bool(re.match(rf"(?:[^\r\n]{{0,200}}+[\r\n]++){{0,5}}?{first_tag}[^\r\n]*+[\r\n]++\w+ *- ", start))


def read_citations(file: OpenFile) -> Iterator[Batch]:
    return read_records(file, in_groups(_records(file)), "line", tuple(_TAGS))


def _records(file: OpenFile) -> Iterator[tuple[int, dict[str, str]]]:
    is_cut_in_words = _is_cut_at_one_width(preview(file))
    for number, lines in line_records(file, _RECORD_START.match, "A record"):
        values: dict[str, list[str]] = {}
        pieces: list[str] = []
        for line in (each.decode().rstrip("\r\n").lstrip("\ufeff") for each in lines):
            if tagged := _TAGGED.match(line):
                pieces = values.setdefault(tagged[1], [])
                pieces += ["\n", tagged[2]]
            else:
                pieces.append(line.removeprefix(" " * 6) if is_cut_in_words else f" {line}")
        record = {tag: re.sub(" +", " ", "".join(pieces)).strip() for tag, pieces in values.items()}
        if _RECORD_START.match(lines[0]):
            named = {name: next(filter(None, map(record.get, tags)), "") for name, tags in _TAGS.items()}
            yield number, named | record


def _is_cut_at_one_width(start: str) -> bool:
    """PubMed wraps lines between words, so they differ in length. Lines of one length were cut anywhere."""
    lines = start.splitlines()[:-1]
    widths = [len(line) for line, following in pairwise(lines) if following.startswith(" " * 6)]
    return len(widths) > 4 and len(set(widths)) == 1
