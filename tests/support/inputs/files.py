"""This module writes files in every format that is read, with the libraries that people use for them."""

import csv
import html
import io
import json
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from wholeword.corpus.shards import Document
from wholeword.corpus.summary import CorpusSummary
from wholeword.limits import Limits
from wholeword.reading.glossaries import read_glossary
from wholeword.reading.options import ReadOptions
from wholeword.reading.read import read_corpus
from wholeword.reading.source import Source

# These notes are model-written.
NOTES = [
    "Sjögren syndrome was confirmed, and the patient began 5 µg daily.",
    'She said "no chest pain"; the ECG showed sinus rhythm.',
    "Naloxone was given at 02:10.\nHe woke within a minute.",
    "Café-au-lait spots & a creatinine < 1.2 were noted on review.",
    "Ménière disease is unlikely, given the normal audiogram.",
]


class ReadResult(NamedTuple):
    documents: list[Document]
    summary: CorpusSummary

    @property
    def texts(self):
        return [document.text for document in self.documents]

    @property
    def file(self):
        return self.summary.files[0]

    @property
    def notes(self):
        return {note.kind: note for file in self.summary.files for note in file.notes}


def read(name, content, limits=None, **options):
    shards = []
    with tempfile.TemporaryDirectory() as folder:
        summary = read_corpus(
            [source_of(folder, name, content)],
            ReadOptions(**{"detect_languages": False, **options}),
            Limits(**limits or {}),
            lambda _, shard: shards.append(shard),
        )
    return ReadResult([document for shard in shards for document in shard], summary)


def read_terms(name, content, limits=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        return read_glossary(source_of(folder, name, content), Limits(**limits or {}), **options)


def source_of(folder, name, content):
    path = Path(folder, "upload")
    path.write_bytes(as_bytes(content))
    return Source(name, path)


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def records_of(texts, field="text"):
    return [{"id": number, field: text} for number, text in enumerate(texts, 1)]


def rows_of(texts, column="text"):
    return [["id", column], *([number, text] for number, text in enumerate(texts, 1))]


def jsonl(records, ensure_ascii=False):
    return "".join(json.dumps(record, ensure_ascii=ensure_ascii) + "\n" for record in records)


def delimited(rows, delimiter=",", **dialect):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, **dialect).writerows(rows)
    return written.getvalue()


def xml(texts):
    notes = "".join(f"  <note><text>{html.escape(text)}</text></note>\n" for text in texts)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<notes>\n{notes}</notes>\n'


def web_page(paragraphs):
    body = "".join("<p>" + html.escape(text).replace("\n", "<br>") + "</p>\n" for text in paragraphs)
    head = "<head><style>p { margin: 0 }</style><script>let a = '<p>code</p>'</script></head>"
    return f"<!DOCTYPE html>\n<html>\n{head}\n<body>\n{body}</body>\n</html>\n"


def xlsx(*sheets):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def xls(*sheets):
    import xlwt

    book = xlwt.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.add_sheet(f"Sheet {number}")
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                sheet.write(row, column, value)
    return saved(book.save)


def ods(*sheets):
    from odf.opendocument import OpenDocumentSpreadsheet
    from odf.table import Table, TableCell, TableRow
    from odf.text import P

    book = OpenDocumentSpreadsheet()
    for number, rows in enumerate(sheets):
        book.spreadsheet.addElement(sheet := Table(name=f"Sheet {number}"))
        for values in rows:
            sheet.addElement(row := TableRow())
            for value in values:
                row.addElement(cell := TableCell(valuetype="string"))
                for line in str(value).split("\n"):
                    cell.addElement(P(text=line))
    return saved(book.write)


def parquet(records, **options):
    import pyarrow.parquet

    return saved(
        lambda file: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file, **options)
    )


def docx(paragraphs):
    from docx import Document as WordDocument

    document = WordDocument()
    for text in paragraphs:
        document.add_paragraph(text)
    return saved(document.save)


def pdf(pages, password=None):
    """Write a PDF. A page that is None has a drawing and no text."""
    from reportlab.pdfgen.canvas import Canvas

    def write(file):
        canvas = Canvas(file, encrypt=password)
        for text in pages:
            if text is None:
                canvas.rect(50, 50, 200, 200, fill=1)
            for number, line in enumerate((text or "").splitlines()):
                canvas.drawString(50, 750 - 15 * number, line)
            canvas.showPage()
        canvas.save()

    return saved(write)


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    def write(file):
        with zipfile.ZipFile(file, "w", method) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(write)


def tar_of(members):
    """Write a tar file. A member that is a `Path` is a link to it."""

    def write(file):
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                if isinstance(content, Path):
                    member.type, member.linkname, content = tarfile.SYMTYPE, str(content), b""
                member.size = len(as_bytes(content))
                archive.addfile(member, io.BytesIO(as_bytes(content)))

    return saved(write)


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


RECORD_WRITERS = {
    "jsonl": lambda texts: jsonl(records_of(texts)),
    "json": lambda texts: json.dumps(records_of(texts), ensure_ascii=False, indent=1),
    "csv": lambda texts: delimited(rows_of(texts)),
    "tsv": lambda texts: delimited(rows_of(texts), "\t"),
    "xml": xml,
    "xlsx": lambda texts: xlsx(rows_of(texts)),
    "xls": lambda texts: xls(rows_of(texts)),
    "ods": lambda texts: ods(rows_of(texts)),
    "parquet": lambda texts: parquet(records_of(texts)),
}
"""Each text becomes a document."""
DOCUMENT_WRITERS = {"text": "\n\n".join, "html": web_page, "docx": docx, "pdf": pdf}
"""The texts become one document, with empty lines between them."""
