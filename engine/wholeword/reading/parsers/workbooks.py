"""This module reads the sheets of an xlsx, xls or ods workbook, with calamine in a child process.

Calamine holds a whole sheet in memory, so the child's limit on memory is also the limit on a sheet's size.
"""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Any

import orjson

from wholeword.errors import ReadError
from wholeword.processes import Answer

# The child imports this module too, and starts sooner without these.
if TYPE_CHECKING:
    from wholeword.reading.files import OpenFile
    from wholeword.reading.parsers.isolation import ParserProcess
    from wholeword.reading.records.tables import Rows

_ANSWER_CHARACTERS = 1 << 20
_REFUSALS = {
    "not_xls": (
        "is an old Office file other than a workbook, is protected by a password, or is damaged",
        "Save it as .docx or .xlsx, without a password.",
    ),
    "too_many_cells": (
        "has a sheet that spans too many cells",
        "Delete any stray cells far from the table, or save the sheet as CSV.",
    ),
}
# Calamine does not say which rows and columns are hidden, so their marks are looked for in the file.
_HIDDEN_IN_XML = re.compile(
    rb"""<(?:\w++:)?(?:row|col) [^<>]*?hidden=["'](?:1|true)|:visibility="(?:collapse|filter)"""
)
_HIDDEN_IN_XLS = re.compile(
    rb"\x08\x02\x10\0.{12}[\x20-\x3f\x60-\x7f\xa0-\xbf\xe0-\xff]|\x7d\0\x0c\0.{8}[\x01\x03\x05\x07]",
    re.DOTALL,
)
_ROOT_RELATIONSHIPS = (
    '<Relationships><Relationship Id="a" Target="xl/workbook.xml" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>'
)


@dataclass(eq=False)
class Sheet:
    """The rows wait in a scratch file, since the sheets are compared before any of them is read."""

    number: int
    scratch: IO[bytes]
    filled_cells: int = 0
    spans: list[tuple[int, int]] = field(default_factory=list)

    def rows(self) -> Iterator["Rows"]:
        for start, size in self.spans:
            self.scratch.seek(start)
            yield orjson.loads(self.scratch.read(size))


@contextmanager
def open_sheets(file: "OpenFile", parser: "ParserProcess") -> Iterator[list[Sheet]]:
    sheets: dict[int, Sheet] = {}
    with tempfile.SpooledTemporaryFile(8 << 20) as scratch:
        for answer, rows in parser.answers(file, _parse_sheets):
            if "refusal" in answer:
                what, fix = _REFUSALS[answer["refusal"]]
                raise ReadError(f"{file.name} {what}.", fix)
            if "hidden_sheet" in answer:
                file.note("hidden_sheet", "Hidden sheets were left out", f"sheet {answer['hidden_sheet']}")
            elif "hidden_cells" in answer:
                message = "It has hidden or filtered rows or columns, which are read like the others"
                file.note("hidden_cells", f"{message}; delete them if they must not be learned")
            else:
                sheet = sheets.setdefault(answer["sheet"], Sheet(answer["sheet"], scratch))
                sheet.filled_cells += answer["cells"]
                sheet.spans.append((scratch.tell(), scratch.write(rows)))
        yield list(sheets.values())


def _parse_sheets(content: IO[bytes], path: str | None) -> Iterator[Answer]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with open(path, "rb") if path else content as file:
        is_zip = file.read(2) == b"PK"
        file.seek(0)
        try:
            workbook = CalamineWorkbook.from_filelike(_completed(file) if is_zip else file)
            for index, metadata in enumerate(workbook.sheets_metadata):
                if metadata.visible != SheetVisibleEnum.Visible:
                    yield Answer({"hidden_sheet": index + 1})
                elif metadata.typ == SheetTypeEnum.WorkSheet:
                    yield from _parse_rows(index + 1, workbook.get_sheet_by_index(index))
            if _has_hidden_cells(file, is_zip):
                yield Answer({"hidden_cells": True})
        except CalamineError as error:
            is_too_large = "Cell limit" in str(error)
            if is_zip and not is_too_large:
                raise
            yield Answer({"refusal": "too_many_cells" if is_too_large else "not_xls"})


def _completed(file: IO[bytes]) -> IO[bytes]:
    """Add what a minimal writer leaves out and calamine needs: the root's relationships, and `sheetData`."""
    with zipfile.ZipFile(file) as archive:
        names = archive.namelist()
        if "xl/workbook.xml" in names and "_rels/.rels" not in names:
            file = io.BytesIO()
            with zipfile.ZipFile(file, "w") as copy:
                copy.writestr("_rels/.rels", _ROOT_RELATIONSHIPS)
                for name in names:
                    part = archive.read(name)
                    start, end = part.find(b"<row"), part.rfind(b"</row>") + len(b"</row>")
                    if 0 < start < end and b"sheetData" not in part:
                        part = b"%b<sheetData>%b</sheetData>%b" % (part[:start], part[start:end], part[end:])
                    copy.writestr(name, part)
    file.seek(0)
    return file


def _has_hidden_cells(file: IO[bytes], is_zip: bool) -> bool:
    if not is_zip:
        file.seek(0)
        return bool(_HIDDEN_IN_XLS.search(file.read()))
    with zipfile.ZipFile(file) as archive:
        for name in filter(
            re.compile(r"(?!.*(?:sharedStrings|styles)).*\.xml").fullmatch, archive.namelist()
        ):
            with archive.open(name) as part:
                block = b""
                while more := part.read(_ANSWER_CHARACTERS):
                    block = block[-1000:] + more
                    if (b"hidden=" in block or b":visibility=" in block) and _HIDDEN_IN_XML.search(block):
                        return True
    return False


def _parse_rows(sheet_number: int, sheet: Any) -> Iterator[Answer]:
    def answer() -> Answer:
        cells = sum(len(row) - row.count("") for _, row in rows)
        return Answer({"sheet": sheet_number, "cells": cells, "done": 1}, orjson.dumps(rows))

    # Calamine gives the empty rows above the data, but not the empty columns to its left.
    margin = [""] * (sheet.start[1] if sheet.start else 0)
    rows: Rows = []
    size = 0
    for number, values in enumerate(sheet.iter_rows(), 1):
        if values.count("") < len(values):
            rows.append((number, row := [*margin, *map(_cell_text, values)]))
            size += len(row) + sum(map(len, row))
        if size > _ANSWER_CHARACTERS:
            yield answer()
            rows, size = [], 0
    yield answer()


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return str(float(value)).removesuffix(".0")
    # A date or a time keeps only its digits, so that its column is never taken for one of terms.
    return re.sub(r"\D", "", str(value))
