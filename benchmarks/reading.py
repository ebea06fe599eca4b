"""This measures the time and memory of reading, by format and size: `python -m benchmarks.reading FILE...`.

The corpus is repeated up to each size, with every document made distinct, and written in each format.
Each file is read in a new process, with the default options, and its shards are thrown away.
With `--refusals`, it measures instead what the default limits spend on refusing each hostile file.
"""

import argparse
import base64
import csv
import html
import itertools
import json
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import IO

from benchmarks.measuring import MEGABYTE, hardware, print_table, read_texts, run_process

READ = """
import resource, sys, time
from pathlib import Path
from benchmarks.measuring import peak_bytes
from wholeword.reading.options import ReadOptions
from wholeword.reading.read import read_corpus
from wholeword.reading.source import Source
from wholeword.limits import Limits

path, start = Path(sys.argv[1]), time.process_time()
summary = read_corpus([Source(path.name, path)], ReadOptions(), Limits(), lambda index, shard: None)
seconds, parser = time.process_time() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(summary.bytes, seconds + parser.ru_utime + parser.ru_stime, peak_bytes() + parser.ru_maxrss * 1024)
"""
WRITE_HOSTILE = """
import sys
from pathlib import Path
from support.inputs.hostile_files import HOSTILE_FILES

for name, (make, _) in HOSTILE_FILES.items():
    Path(sys.argv[1], name).write_bytes(make())
"""
REFUSE = """
import sys
from pathlib import Path
from wholeword.errors import WholewordError
from wholeword.limits import Limits
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions

try:
    with open_corpus([Path(sys.argv[1])], ReadOptions(), Limits()):
        sys.exit("The file was not refused.")
except WholewordError:
    pass
"""
# XML 1.0 cannot hold these.
CONTROLS = dict.fromkeys({*range(32), 0xFFFE, 0xFFFF} - {9, 10})
HL7_ESCAPES = {"\\": "E", "|": "F", "^": "S", "~": "R", "&": "T"}
RELATIONSHIP = (
    '<Relationships><Relationship Id="a" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" '
    'Target="{}"/></Relationships>'
)
WORKBOOK = {
    "xl/workbook.xml": '<workbook xmlns:r="r"><sheets><sheet name="a" r:id="a"/></sheets></workbook>',
    "xl/_rels/workbook.xml.rels": RELATIONSHIP.format("worksheet", "worksheets/a.xml"),
    "_rels/.rels": RELATIONSHIP.format("officeDocument", "xl/workbook.xml"),
}

Writer = Callable[[Path, Iterable[str]], None]


def as_text(start: str, line: Callable[[str], str], end: str = "") -> Writer:
    def write(path: Path, texts: Iterable[str]) -> None:
        with open_for_text(path) as file:
            file.writelines(itertools.chain([start], map(line, texts), [end]))

    return write


def open_for_text(path: Path) -> IO[str]:
    from isal import igzip

    file: IO[str] = (igzip.open if path.suffix == ".gz" else open)(path, "wt", encoding="utf-8", newline="")
    return file


def write_csv(path: Path, texts: Iterable[str]) -> None:
    with open_for_text(path) as file:
        csv.writer(file).writerows(itertools.chain([("id", "text")], enumerate(texts)))


def write_zip(path: Path, texts: Iterable[str]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"{number}.md", text)


def as_package(part: str, start: str, item: str, end: str, others: dict[str, str]) -> Writer:
    """Write the least that Word's or Excel's format needs. The usual libraries hold it all in memory."""

    def write(path: Path, texts: Iterable[str]) -> None:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in {"[Content_Types].xml": "<Types/>", **others}.items():
                archive.writestr(name, content)
            with archive.open(part, "w", force_zip64=True) as file:
                for piece in itertools.chain([start], map(item.format, map(escaped, texts)), [end]):
                    file.write(piece.encode())

    return write


def write_parquet(path: Path, texts: Iterable[str]) -> None:
    import pyarrow.parquet

    texts = iter(texts)
    with pyarrow.parquet.ParquetWriter(path, pyarrow.schema({"text": pyarrow.string()})) as writer:
        while group := list(itertools.islice(texts, 1000)):
            writer.write_table(pyarrow.table({"text": group}))


def record(text: str) -> str:
    return json.dumps({"text": text}, ensure_ascii=False)


def fhir_note(text: str) -> str:
    attachment = {
        "contentType": "text/plain; charset=utf-8",
        "data": base64.b64encode(text.encode()).decode(),
    }
    resource = {
        "resourceType": "DocumentReference",
        "type": {"coding": [{"system": "http://loinc.org", "code": "11506-3", "display": "Progress note"}]},
        "subject": {"reference": "Patient/1"},
        "content": [{"attachment": attachment}],
    }
    return json.dumps(resource) + "\n"


def hl7_message(text: str) -> str:
    """Write each line as an observation of its own, as most systems do."""
    for sign, code in HL7_ESCAPES.items():
        text = text.replace(sign, f"\\{code}\\")
    lines = text.split("\n")
    observations = "".join(f"OBX|{number}|TX|REP||{line}||||||F\r" for number, line in enumerate(lines, 1))
    return f"MSH|^~\\&|RIS|WARD|||202403010900||ORU^R01|1|P|2.5\rPID|1||1^^^MR||Roe^Ada\r{observations}"


def mail_message(text: str) -> str:
    headers = "From a@example.org Fri Mar  1 09:00:00 2024\nContent-Type: text/plain; charset=utf-8\n\n"
    return headers + text.replace("\nFrom ", "\n>From ") + "\n\n"


def escaped(text: str) -> str:
    return html.escape(text.translate(CONTROLS), quote=False)


WRITERS: dict[str, Writer] = {
    "txt": as_text("", "{}\n\n".format),
    "jsonl": as_text("", lambda text: record(text) + "\n"),
    "jsonl.gz": as_text("", lambda text: record(text) + "\n"),
    "json": as_text("[", lambda text: record(text) + ",\n", record("The end.") + "]"),
    "csv": write_csv,
    "xml": as_text("<all>", lambda text: f"<note><text>{escaped(text)}</text></note>\n", "</all>"),
    "html": as_text("<html>", lambda text: f"<p>{escaped(text)}</p>\n", "</html>"),
    "docx": as_package("word/document.xml", "<body>", "<p><r><t>{}</t></r></p>", "</body>", {}),
    "xlsx": as_package(
        "xl/worksheets/a.xml", "<sheetData>", '<row><c t="str"><v>{}</v></c></row>', "</sheetData>", WORKBOOK
    ),
    "parquet": write_parquet,
    "fhir": as_text("", fhir_note),
    "hl7": as_text("", hl7_message),
    "mbox": as_text("", mail_message),
    "zip": write_zip,
}


def repeated(corpora: Sequence[Path], size: int) -> Iterator[str]:
    texts = [text for corpus in corpora for text in read_texts(corpus)]
    for number, text in enumerate(itertools.cycle(texts)):
        if size <= 0:
            return
        size -= len(text.encode())
        yield f"Note {number}. {text}"


def write(format: str, path: Path, corpora: Sequence[Path], size: int) -> None:
    WRITERS[format](path, repeated(corpora, size))


def measure(format: str, corpora: Sequence[Path], size: int, writer: ProcessPoolExecutor) -> list[object]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"corpus.{format}")
        writer.submit(write, format, path, corpora, size).result()
        read, seconds, peak = map(float, run_process([sys.executable, "-c", READ, path]).stdout.split())
    if not 0.95 < read / size < 1.05:
        raise SystemExit(f"{format}: {size:,} bytes of text were written, but {read:,.0f} were read.")
    return [seconds, round(peak / MEGABYTE)]


def measure_refusals() -> None:
    with tempfile.TemporaryDirectory() as folder:
        tests = Path(__file__).parents[1] / "tests"
        run_process([sys.executable, "-c", WRITE_HOSTILE, folder], {"PYTHONPATH": str(tests)})
        costs = {
            path.name: run_process([sys.executable, "-c", REFUSE, path])
            for path in sorted(Path(folder).iterdir())
        }
    rows = [[name, cost.cpu_seconds, round(cost.peak_bytes / MEGABYTE)] for name, cost in costs.items()]
    print_table(["File", "CPU seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--megabytes", nargs="+", type=int, default=[80, 800])
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--refusals", action="store_true")
    options = parser.parse_args()
    if not (options.corpora or options.refusals):
        parser.error("give a corpus, or --refusals")
    print(hardware(), end="\n\n")
    if options.refusals:
        measure_refusals()
        return
    columns = [f"{size} MB: {what}" for size in options.megabytes for what in ("CPU seconds", "peak MB")]
    # Writing holds the corpus in memory, so another process does it.
    with ProcessPoolExecutor(1) as writer:
        rows = [
            [
                format,
                *(
                    cell
                    for size in options.megabytes
                    for cell in measure(format, options.corpora, size * MEGABYTE, writer)
                ),
            ]
            for format in options.formats
        ]
    print_table(["Format", *columns], rows)


if __name__ == "__main__":
    main()
