"""The program that `isolation.py` starts: native parsers, under a cap on memory and time.

It imports nothing of Wholeword, so that it starts quickly. A request is one line of JSON, followed by the
file in sized pieces unless it gives a path (in hexadecimal, since a path need not be UTF-8).
Each answer is one line of JSON; the last has `end` or `error`.
"""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from typing import IO, Any

import orjson

Answer = dict[str, Any]

_ROWS_AT_ONCE = 128
_ANSWER_BYTES = 1 << 20


def pdf_pages(file: IO[bytes]) -> Iterator[Answer]:
    import pypdfium2

    try:
        document = pypdfium2.PdfDocument(file)
    except pypdfium2.PdfiumError as error:
        yield {"error": "password" if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD else "damaged"}
        return
    for index, page in enumerate(document):
        # PDFium ends lines with CRLF, and marks where it joined a word that was hyphenated over two lines.
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\ufffe", "").strip()
        has_pictures = not text and next(page.get_objects(), None) is not None
        page.close()
        yield {"text": text, "pictures": has_pictures, "done": (index + 1) / len(document)}
    document.close()


def parquet_rows(file: IO[bytes]) -> Iterator[Answer]:
    from pyarrow import parquet

    table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    columns = [column.name for column in table.schema_arrow if _may_hold_text(column.type, top=True)]
    read = 0
    for batch in table.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
        step = max(1, len(batch) * _ANSWER_BYTES // max(1, batch.nbytes))
        for start in range(0, len(batch), step):
            rows = batch.slice(start, step).to_pylist()
            read += len(rows)
            yield {"rows": rows, "done": read / table.metadata.num_rows}


def _may_hold_text(kind: Any, top: bool = False) -> bool:
    """Or an id. Embeddings and lists of token ids are large, and not worth converting."""
    name = str(kind)
    return "string" in name or (top and name.startswith(("int", "uint", "binary", "large_binary")))


def _as_text(value: Any) -> str | None:
    """Some writers store strings as plain binary columns."""
    try:
        return value.decode() if isinstance(value, bytes) else None
    except UnicodeDecodeError:
        return None


def _receive(request: dict[str, Any], requests: IO[bytes]) -> IO[bytes]:
    if request["path"]:
        return open(bytes.fromhex(request["path"]), "rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    while size := int(requests.readline()):
        copy.write(requests.read(size))
    copy.seek(0)
    return copy


def _answers(format: str, file: IO[bytes]) -> Iterator[Answer]:
    try:
        with file:
            yield from {"pdf": pdf_pages, "parquet": parquet_rows}[format](file)
        yield {"end": True}
    except MemoryError:
        yield {"error": "memory"}
    except ImportError:
        yield {"error": "library"}
    except Exception:
        # What a native parser says about a broken file may quote it.
        yield {"error": "damaged"}


def main(memory_bytes: int, seconds: int) -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Left unhandled, the alarm ends the process even while it is in native code.
    alarm = getattr(signal, "alarm", lambda seconds: 0)
    requests, output = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    for line in requests:
        request = orjson.loads(line)
        file = _receive(request, requests)
        alarm(seconds)
        for answer in _answers(request["format"], file):
            alarm(0)
            output.write(orjson.dumps(answer, _as_text, orjson.OPT_APPEND_NEWLINE))
            output.flush()
            alarm(seconds)
        alarm(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
