"""This module detects a file's format, by its content first and its name second."""

import re
from contextlib import suppress

import orjson

from wholeword.errors import ReadError
from wholeword.reading.files import OpenFile
from wholeword.reading.parsers.csv_tables import find_separator, is_load_file, sniff_rows
from wholeword.reading.records.fields import (
    TEXT_NAMES,
    canonical_name,
    canonical_names,
    is_prose,
    looks_like_name,
)
from wholeword.reading.streams.decoding import HEAD_BYTES, preview
from wholeword.reading.streams.unpacking import Package

BINARY_FORMATS = ("pdf", "docx", "xlsx", "xls", "ods", "parquet", "arrow")

_SUPPORTED = "Send text, JSON, CSV, xlsx, xls, ods, Parquet, Arrow, HTML, XML, docx, RTF, PDF or mail."
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_REFUSED = [
    (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\0\0\0\0|.{128}DICM\x02\0",
        "is an image",
        "Run it through OCR first, and send the text.",
    ),
    (rb"\0...ftyp|RIFF....(?:WAVE|AVI )|ID3[\x02-\x04]|OggS\0", "is sound, video or a photo", _SUPPORTED),
    (
        _OLD_OFFICE,
        "is an old Office file (.doc, .ppt), an Outlook message (.msg), or a file protected by a password",
        "Save it as .docx, PDF or .eml, without a password.",
    ),
    (rb"!BDN", "is an Outlook mailbox (.pst, .ost)", "Export it as mbox, for example with `readpst`."),
    (rb"\xffWPC", "is a WordPerfect document", "Save it as .docx, RTF or PDF."),
    (
        rb"HEADER RECORD\*{7}LIB|\0{12}\xc2\xea\x81\x60|\$FL[23]@\(#\)|<stata_dta>|(?:RDX[23]\n)?X\n\0\0\0",
        "is a data set of SAS, SPSS, Stata or R",
        "Export it as CSV or Parquet.",
    ),
    (
        rb"\x80[\x02-\x05]|\x93NUMPY|\x89HDF|Obj\x01",
        "is a pickle, or a NumPy, HDF5 or Avro file",
        "Export it as Parquet or JSON Lines, or load it in Python and give the text from memory.",
    ),
    (rb"7z\xbc\xaf|Rar!\x1a", "is a 7z or RAR archive", "Pack it as zip or tar."),
    (rb"SQLite format 3\0", "is a database", "Export it as CSV or Parquet."),
    (rb"version https://git-lfs", "is a Git LFS pointer, not the file itself", "Run `git lfs pull`."),
]
_BY_SUFFIX = {name: name for name in ("jsonl", "json", "csv", "tsv", "html", "xml")} | {
    "ndjson": "jsonl",
    "tab": "tsv",
    "htm": "html",
    "xhtml": "html",
    "nxml": "xml",
}
_BINARY_SUFFIXES = {"pdf", "docx", "xlsx", "ods", "parquet", "arrow", "rtf", "zip", "tar", "tgz"}
_ARROW_START = re.compile(rb"ARROW1\0\0|\xff\xff\xff\xff...\0.\0\0\0", re.DOTALL)
_CONTROLS = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_JSON_START = re.compile(
    r'(?:\[\s*+){0,2}\{\s*+"(?:[^"\\\n]|\\.)*+"\s*+:|\[\s*+"(?:[^"\\\n]|\\.)*+"\s*+(?:,\s*+"|\]\s*+$)'
)
_LEAD_IN = re.compile(r"(?:\s++|(?://|```json)[^\r\n]*+)*+")
_PROLOGUE = r"(?:\s++|<\?.*?\?>|<!--.*?-->)*+"
_HTML_START = re.compile(_PROLOGUE + r"<(?:!doctype\s+html|html[\s>]|head>)", re.IGNORECASE | re.DOTALL)
_HTML_FRAGMENT = re.compile(r"<(body|div|p|table|h[1-3]|span|font)[\s>].*</\1>", re.IGNORECASE | re.DOTALL)
_XML_START = re.compile(r"<\?xml\s|<[\w:]+\s[^>]*xmlns")


def find_format(file: OpenFile) -> str:
    """Return the name of the file's format, or refuse a file that holds no readable text."""
    if isinstance(file, Package):
        if file.suffix == "office":
            message = f"{file.name} is a presentation, an OpenDocument text or a binary Excel file (.xlsb)."
            raise ReadError(message, "Save it as .docx, .xlsx or PDF.")
        return file.suffix
    head = file.stream.head(HEAD_BYTES)
    if head.lstrip().startswith(b"%PDF-") or (file.suffix == "pdf" and b"%PDF-" in head[:1024]):
        return "pdf"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if _ARROW_START.match(head):
        return "arrow"
    # Old Office files all start alike, so only the parser can tell a workbook from the others.
    if head.startswith(_OLD_OFFICE) and file.suffix not in ("doc", "docx", "ppt", "pptx", "msg"):
        return "xls"
    for signature, what, fix in _REFUSED:
        if re.match(signature, head, re.DOTALL):
            raise ReadError(f"{file.name} {what}.", fix)
    start = preview(file)
    if not start.strip() and len(head) < HEAD_BYTES:
        raise ReadError(f"{file.name} is empty.", "Check that it was exported and copied in full.")
    if file.options.format:
        return file.options.format
    if start.lstrip().startswith("{\\rtf"):
        return "rtf"
    if is_load_file(start):
        return "csv"
    if len(_CONTROLS.findall(start[:8192])) > max(4, len(start[:8192]) // 20):
        fix = f"{_SUPPORTED} If it is text, set `encoding`, or set `format` to `text`."
        raise ReadError(f"{file.name} is binary data, not text.", fix)
    found = _text_format(file, start)
    if found in ("html", "xml") and (file.suffix == "xls" or 'progid="Excel.Sheet"' in start):
        message = f"It is a workbook saved as {found.upper()}, so all its columns were read as one text"
        file.note("all_columns", f"{message}; save it as .xlsx or CSV to read one column")
    return found


def _text_format(file: OpenFile, start: str) -> str:
    named = _BY_SUFFIX.get(file.suffix)
    body = _without_lead_in(start)
    if named in ("json", "jsonl") or (file.suffix != "md" and _JSON_START.match(body)):
        return "jsonl" if is_json_lines(start, file.suffix) else "json"
    if _HTML_START.match(start):
        return "html"
    if _XML_START.match(body) and named != "html" and file.suffix != "md":
        return "xml"
    if named:
        return named
    if _HTML_FRAGMENT.match(body) and file.suffix != "md":
        return "html"
    if file.suffix in _BINARY_SUFFIXES:
        file.note("misnamed", f"It is named .{file.suffix} but holds plain text, and was read as such")
    return _table_format(file, start) or "text"


def _without_lead_in(start: str) -> str:
    return start[_LEAD_IN.match(start).end() :]  # type: ignore[union-attr]


def is_json_lines(start: str, suffix: str) -> bool:
    body, named = _without_lead_in(start), _BY_SUFFIX.get(suffix)
    lines = [line for line in re.split("[\r\n]+", body, maxsplit=10)[:10] if line.strip()]
    if body.startswith("["):
        return len(lines) > 1 and _parses(lines[0]) and lines[1].startswith("[")
    if len(lines) == 1 or not body.startswith("{"):
        return named == "jsonl" or any(line.startswith("{") and _parses(line) for line in lines[1:])
    return _parses(lines[0]) or (named == "jsonl" and lines[1].startswith("{"))


def _parses(line: str) -> bool:
    with suppress(orjson.JSONDecodeError):
        orjson.loads(line)
        return True
    return False


def _table_format(file: OpenFile, start: str) -> str | None:
    """Detect a table that is not named as one. It needs regular rows, and a header above its text."""
    wanted = canonical_names(file.options.text_field)
    first_line = re.split("[\r\n]", start.lstrip(), maxsplit=1)[0]
    cells = [cell.strip(' "') for cell in re.split("[\t;|,]", first_line)]
    if file.suffix == "md" or len(cells) < 2 or not all(looks_like_name(cell) for cell in cells if cell):
        return None
    if not (separator := find_separator(start)):
        return None
    header, *rows = sniff_rows(start, separator) or [[]]
    regular = sum(len(row) == len(header) for row in rows)
    if (wanted or TEXT_NAMES).isdisjoint(map(canonical_name, cells)):
        is_header = not any(map(is_prose, cells)) and not re.search(r"[,;] |^\|", first_line)
        has_prose = 2 * sum(any(map(is_prose, row)) for row in rows) > len(rows)
        # The last row may be cut short.
        is_table = is_header and has_prose and regular >= max(3, len(rows) - 1)
    else:
        is_table = regular >= max(1, 0.8 * len(rows))
    return ("tsv" if separator == "\t" else "csv") if is_table and len(header) > 1 else None
