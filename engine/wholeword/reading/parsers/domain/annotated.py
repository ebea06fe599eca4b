"""This module reads the text of annotated corpora, PubTator and CoNLL, without the annotations."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.records.documents import in_groups, join_words, read_records
from wholeword.reading.records.line_records import line_records
from wholeword.reading.streams.decoding import line_lists, preview, utf8_blocks

_PUBTATOR_TITLE = re.compile(rb"(?:\xef\xbb\xbf)?[\w.:-]{1,40}\|t\|")
_PUBTATOR_TEXT = re.compile(r"\ufeff?([\w.:-]{1,40})\|([ta])\|(.*)", re.DOTALL)
_ENTITY_TAG = re.compile(r"O|[BIESLU](?:[-_]\S+)?")
_WORD_CLASS = re.compile(r"[A-Z]{1,6}\$?|[^\w\s]{1,2}|-[A-Z]{3}-")
_TAG = re.compile(f"{_ENTITY_TAG.pattern}|{_WORD_CLASS.pattern}")
_RANGE = re.compile(r"\d+[-.]\d+")
_NUMBER_OR_EMPTY = re.compile(r"(?:Sentence: )?[\d.-]*")
_FEW_WORDS = re.compile(r"\S*(?: \S+)?")
_QUOTED = re.compile(r'"[^"]+"')
# The sign `#` may be a word too, and then its tag ends the line.
_COMMENT = re.compile(rf"# (?!(?:\S+ ){{0,3}}(?:{_TAG.pattern})\s*$)")
_LONGEST_LINE = 200
_SENTENCE_ENDS = (".", "?", "!", "。")
# A file without empty lines has a document end at the first full stop after this many words.
_LONGEST_SENTENCE = 500


def is_pubtator(start: str, suffix: str) -> bool:
    return bool(re.match(r"([\w.:-]{1,40})\|t\|[^\r\n]*+(?:[\r\n]++\1(?:\|a\||\t)|\s*+\Z)", start))


def read_pubtator(file: OpenFile) -> Iterator[Batch]:
    return read_records(file, in_groups(_abstracts(file)), "line", ("title", "abstract"))


def _abstracts(file: OpenFile) -> Iterator[tuple[int, dict[str, str]]]:
    for number, lines in line_records(file, _PUBTATOR_TITLE.match, "A record"):
        if matches := [match for line in lines if (match := _PUBTATOR_TEXT.match(line.decode()))]:
            title, abstract = (" ".join(m[3].strip() for m in matches if m[2] == kind) for kind in "ta")
            yield number, {"pmid": matches[0][1], "title": title, "abstract": abstract}


class _Layout(NamedTuple):
    separator: str = " "
    column: int = 0
    """This is the column of the words."""


def is_conll(start: str, suffix: str) -> bool:
    return _find_layout(start) is not None


def _cells(line: str, separator: str) -> list[str]:
    """Return a word's columns, or none for an empty line or a comment."""
    if line.startswith(("-DOCSTART-", "```")) or _COMMENT.match(line) or not line.strip(f"{separator}\r\n"):
        return []
    if separator in ",;":
        return [
            quoted.replace('""', '"') or plain.strip() for quoted, plain in _csv_cell(separator).findall(line)
        ]
    if separator == " ":
        return line.split()
    return [cell[1:-1] if _QUOTED.fullmatch(cell) else cell for cell in map(str.strip, line.split(separator))]


def _csv_cell(separator: str) -> re.Pattern[str]:
    return re.compile(rf'(?:^|{separator})(?:"((?:[^"]|"")*+)"|([^{separator}]*+))')


def _find_layout(start: str) -> _Layout | None:
    lines = start[:4096].splitlines()[:200]
    for separator in "\t ,;":
        # Nearly all other files fail this quick test.
        if sum(separator in line and len(line) < _LONGEST_LINE for line in lines) > max(3, 0.4 * len(lines)):
            rows = [cells for line in lines if (cells := _cells(line, separator))]
            if (column := _word_column(rows)) is not None:
                return _Layout(separator, column)
    return None


def _word_column(rows: list[list[str]]) -> int | None:
    """Return the column of words, if the rows are tagged words that make sentences."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    regular = [row for row in rows if len(row) == width]
    if width < 2 or len(regular) < max(4, 0.9 * len(rows) - 1):
        return None
    columns = list(zip(*regular, strict=True))

    def mostly(pattern: re.Pattern[str], column: tuple[str, ...]) -> bool:
        return sum(not pattern.fullmatch(cell) for cell in column) <= 1 + len(column) // 20

    entities = [column for column in columns if mostly(_ENTITY_TAG, column) and "O" in column]
    tags = entities + [column for column in columns if mostly(_WORD_CLASS, column)]
    others = [column for column in columns if column not in tags and not mostly(_NUMBER_OR_EMPTY, column)]
    if not (tags and others and all(mostly(_FEW_WORDS, column) for column in columns)):
        return None
    words = next(column for column in others if 2 * len(set(column)) > max(len(set(each)) for each in others))
    has_entities = any(tag[1:2] in ("-", "_") and tag[2:] for column in entities for tag in column)
    return columns.index(words) if has_entities or any(end in words for end in _SENTENCE_ENDS) else None


def read_conll(file: OpenFile) -> Iterator[Batch]:
    layout = _find_layout(preview(file).lstrip()) or _Layout()
    return read_records(file, in_groups(_sentences(file, layout)), "line", ("text",))


def _sentences(file: OpenFile, layout: _Layout) -> Iterator[tuple[int, dict[str, str]]]:
    words: list[str] = []
    written, size, has_begun = "", 0, False
    lines = chain(chain.from_iterable(line_lists(file, utf8_blocks(file))), [b""])
    for number, line in enumerate(map(bytes.decode, lines), 1):
        cells = _cells(line, layout.separator)
        has_begun = has_begun or (
            len(cells) > 1 and any(map(_TAG.fullmatch, cells)) and not _is_header(cells)
        )
        if line.startswith("# text = "):
            written = line.removeprefix("# text = ").strip()
        elif has_begun and len(cells) > layout.column:
            # CoNLL-U lists a contraction under a range of numbers, and then its parts.
            is_contraction = layout.column and _RANGE.fullmatch(cells[0])
            words += [cells[layout.column]] if cells[layout.column] and not is_contraction else []
            size += len(line)
        elif cells:
            file.note("untagged", "Lines without a tagged word were left out", f"line {number:,}")
        if size > file.limits.max_document_bytes:
            raise file.too_large("A sentence", "Put an empty line after each sentence")
        is_empty = not line.strip(f"{layout.separator} \r\n")
        if words and (is_empty or (len(words) > _LONGEST_SENTENCE and words[-1] in _SENTENCE_ENDS)):
            yield number, {"text": written or join_words(words)}
            words, written, size = [], "", 0


def _is_header(cells: list[str]) -> bool:
    return any(
        cell.lower().removesuffix("s") in ("tag", "label", "ner", "ner_tag", "pos") for cell in cells[1:]
    )
