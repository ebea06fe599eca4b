"""This module reads the text of annotated corpora, PubTator and CoNLL, without the annotations."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from wholeword.reading.files import Batch, OpenFile
from wholeword.reading.records.documents import in_groups, read_records
from wholeword.reading.records.line_records import line_records
from wholeword.reading.streams.decoding import line_lists, preview, utf8_blocks

_PUBTATOR_TITLE = re.compile(rb"(?:\xef\xbb\xbf)?[\w.:-]{1,40}\|t\|")
_PUBTATOR_TEXT = re.compile(r"\ufeff?([\w.:-]{1,40})\|([ta])\|(.*)", re.DOTALL)
_ENTITY_TAG = re.compile(r"O|[BIESLU](?:[-_]\S+)?")
_WORD_CLASS = re.compile(r"[A-Z]{1,6}\$?|[^\w\s]{1,2}|-[A-Z]{3}-")
_WORD_NUMBER = re.compile(r"\d+(?:[-.]\d+)?")
_SENTENCE_ENDS = (".", "?", "!", "。")
_SPACE_BESIDE_PUNCTUATION = re.compile(r" (?=[.,;:!?%)\]](?: |$)|(?:'s|n't)\b)|(?<=[(\[]) ")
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


def is_conll(start: str, suffix: str) -> bool:
    return _word_column(start) is not None


def _cells(line: str) -> list[str]:
    """Return a word's columns, or none for an empty line or a comment."""
    if line.startswith(("# ", "-DOCSTART-")) and (line[0] == "-" or "=" in line or len(line.split()) > 4):
        return []
    return [cell.strip() for cell in line.strip().split("\t")] if "\t" in line.strip() else line.split()


def _word_column(start: str) -> int | None:
    """Return the column of words, if the lines are tagged words that make sentences."""
    rows = list(filter(None, map(_cells, start[:8192].splitlines()[:300])))
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else 0
    regular = [row for row in rows if len(row) == width]
    if width < 2 or len(regular) < max(4, 0.9 * len(rows) - 1):
        return None
    columns = list(zip(*regular, strict=True))

    def mostly(pattern: re.Pattern[str], column: tuple[str, ...]) -> bool:
        return sum(not pattern.fullmatch(cell) for cell in column) <= 1 + len(column) // 20

    index = int(width > 2 and mostly(_WORD_NUMBER, columns[0]))
    words, tags = columns[index], columns[index + 1 :]
    if sum(" " in word for word in words) > len(words) // 20:
        return None
    entities = [column for column in tags if mostly(_ENTITY_TAG, column) and "O" in column]
    has_entities = any(tag[1:2] in ("-", "_") for column in entities for tag in column)
    has_tags = bool(entities) or any(mostly(_WORD_CLASS, column) for column in tags)
    return index if has_entities or (has_tags and any(end in words for end in _SENTENCE_ENDS)) else None


def read_conll(file: OpenFile) -> Iterator[Batch]:
    column = _word_column(preview(file))
    return read_records(file, in_groups(_sentences(file, column or 0)), "line", ("text",))


def _sentences(file: OpenFile, column: int) -> Iterator[tuple[int, dict[str, str]]]:
    words: list[str] = []
    written, size = "", 0
    lines = chain(chain.from_iterable(line_lists(file, utf8_blocks(file))), [b""])
    for number, line in enumerate(map(bytes.decode, lines), 1):
        cells = _cells(line)
        if line.startswith("# text = "):
            written = line.removeprefix("# text = ").strip()
        elif len(cells) > column and not (number == 1 and _is_heading(cells)):
            # CoNLL-U lists a contraction and then its parts, which have whole numbers.
            words += [cells[column]] if not column or cells[0].isdigit() else []
            size += len(line)
        if size > file.limits.max_document_bytes:
            raise file.too_large("A sentence", "Put an empty line after each sentence")
        if words and (not line.strip() or (len(words) > _LONGEST_SENTENCE and words[-1] in _SENTENCE_ENDS)):
            yield number, {"text": written or _SPACE_BESIDE_PUNCTUATION.sub("", " ".join(words))}
            words, written, size = [], "", 0


def _is_heading(cells: list[str]) -> bool:
    return cells[-1].lower().removesuffix("s") in ("tag", "label", "ner", "ner_tag", "pos")
