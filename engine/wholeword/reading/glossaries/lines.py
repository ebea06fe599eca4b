"""This module finds the rows in plain text, as people type and paste it and as code lists are published."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from operator import methodcaller

from wholeword.reading.files import OpenFile
from wholeword.reading.glossaries.entries import is_code, share
from wholeword.reading.parsers.csv_tables import find_separator, sniff_rows
from wholeword.reading.records.documents import Records
from wholeword.reading.records.fields import canonical_name
from wholeword.reading.records.tables import Rows
from wholeword.reading.streams.decoding import HEAD_BYTES, line_lists, preview, utf8_blocks

Splitter = Callable[[str], list[str]]

_COMMENT = re.compile(r"#+ |```")
_LIST_ITEM = re.compile(r'(?:[-*+•]|\d+[.)])\s+(.+)|"([^"]+)",?')
_WITH_CATEGORY = re.compile(r"[^,;]+[,;]([^\W\d][^,;]*)")
# A comma before a space or between digits is part of a term, as in `Diabetes, type 2` or `2,4-D`.
_SEPARATOR = re.compile(r"[;|]|(?<!\d),(?! )|,(?![ \d])")
_MARKDOWN_RULE = re.compile(r"[-:| ]+")
_GAP = re.compile(r" {2,}")
_MOST_GAPS = 100
# ICD-10-CM's order file has a row number before the code, and a flag after it.
_AFTER_CODE = re.compile(
    r"(?:\d{5} (?=[A-Z]\d.{6}[01] ))?(?P<code>\S{2,30}?)(?: +[01](?= [A-Z]))?"
    r"(?: +[-–:] +|:? +)(?P<words>\S.*)"
)
_AFTER_TERM = re.compile(r": | [-–—=] ")
# Fewer parts may be one term with commas in it, or a term and its category.
_FEWEST_IN_ONE_LINE = 4


def _first_lines(start: str) -> list[str]:
    lines = (line.strip()[:2000] for line in start.splitlines()[:100])
    return [line for line in lines if line and not _COMMENT.match(line)]


def _nearly_all(test: Callable[[str], object], lines: list[str]) -> bool:
    """The first line is not asked, since it may be a title or a header."""
    return len(lines) > 2 and share(test, lines[1:]) >= 0.9


def is_delimited(start: str, names: Collection[str]) -> bool:
    """Terms have commas in them, so a text file is a table only by its separators, header or categories."""
    lines = _first_lines(start)
    cells = re.split("[\t;|,]", lines[0]) if lines else []
    has_header = len(cells) > 1 and any(canonical_name(cell.strip('" ')) in names for cell in cells)
    labels = [match[1] for line in lines if (match := _WITH_CATEGORY.fullmatch(line))]
    has_categories = len(set(labels)) < len(labels) == len(lines)
    is_regular = _nearly_all(lambda line: _SEPARATOR.search(line.rstrip(",;")), lines)
    has_tabs = 2 * sum("\t" in line for line in lines) > len(lines)
    return has_header or has_categories or is_regular or has_tabs


def find_splitter(start: str, is_named_table: bool) -> Splitter | None:
    """Return the function that cuts a line into cells, for the layouts that are not CSV."""
    lines = _first_lines(start)
    if lines and share(lambda line: line.endswith("|") and line.count("|") > 1, lines) >= 0.7:
        return _between_bars
    # MedDRA separates its columns by `$`, and the FDA's Orange Book by `~`.
    for mark in "$~":
        if (
            len(lines) > 2
            and len(counts := {line.count(mark) for line in lines[:-1]}) == 1
            and min(counts) > 1
        ):
            return methodcaller("split", mark)
    if share(lambda line: "\t" in line, lines) > 0.5 or (is_named_table and find_separator(start)):
        return None
    for split in (_code_and_words, _term_and_meaning):
        firsts = [cells[0] for cells in map(split, map(_without_mark, lines)) if len(cells) > 1]
        fewest = 2 if all("   " in line for line in lines) else 3
        if len(firsts) >= max(fewest, 0.9 * (len(lines) - 1)) and len(set(firsts)) >= 0.8 * len(firsts):
            return split
    return None


def _between_bars(line: str) -> list[str]:
    """Split a row of UMLS's RRF or of a Markdown table. Neither has quoting."""
    return [] if _MARKDOWN_RULE.fullmatch(line) else line.removeprefix("|").split("|")


def _code_and_words(line: str) -> list[str]:
    match = _AFTER_CODE.fullmatch(line)
    # Before a single space, a short number is more likely part of the term, as in `42 U.S.C.`.
    if match and is_code(match["code"]) and (len(match["code"]) > 2 or "  " in line):
        return [match["code"], *_GAP.split(match["words"], _MOST_GAPS)]
    # Two spaces may be a slip of the hand, but three line up a column.
    return _GAP.split(line, _MOST_GAPS) if "   " in line else [line]


def _term_and_meaning(line: str) -> list[str]:
    return _AFTER_TERM.split(line, maxsplit=1)


def _without_mark(line: str) -> str:
    item = _LIST_ITEM.fullmatch(line)
    return (item[1] or item[2]) if item else line


def rows_of_lines(file: OpenFile, split: Splitter) -> Iterator[Rows]:
    start = _first_lines(preview(file))
    is_marked = share(_LIST_ITEM.fullmatch, start) > 0.5
    rows: Rows = []
    for number, line in enumerate(chain.from_iterable(line_lists(file, utf8_blocks(file))), 1):
        text = line.decode().strip()
        if _COMMENT.match(text) or (is_marked and text.endswith(":") and not _LIST_ITEM.fullmatch(text)):
            file.note("comment", "Comments and headings were left out", f"line {number:,}")
            continue
        if is_marked and (bare := _without_mark(text)) != text:
            file.note("list_marks", "Bullets, numbers and quotation marks around terms were left out")
            text = bare
        if sum(map(text.count, "|$~")) > file.limits.max_columns:
            raise file.limits.exceeded("max_columns", f"{file.name} has too many columns", "Export fewer")
        rows.append((number, split(text)))
        if len(rows) >= 256:
            yield rows
            rows = []
    yield rows


def is_one_line_of_terms(start: str, header_names: Collection[str]) -> bool:
    if len(start) >= HEAD_BYTES // 4 or len(start.strip().splitlines()) != 1 or start.rstrip().endswith("|"):
        return False
    parts = _parts(start)
    is_header = any(canonical_name(part) in header_names for part in parts)
    return len(parts) >= _FEWEST_IN_ONE_LINE and not is_header


def terms_of_one_line(file: OpenFile) -> Records:
    file.note("one_line", "The file is a single line, so it was cut into terms at its separators")
    parts = _parts(b"".join(utf8_blocks(file)).decode())
    return [(number, {"1": part}) for number, part in enumerate(parts, 1)]


def _parts(line: str) -> list[str]:
    separator = next((each for each in "\t;|" if each in line), ",")
    if separator == "," and ", " in line and '"' not in line:
        return line.split(", ")
    return [part for row in sniff_rows(line.strip(), separator) for part in row if part.strip()]
