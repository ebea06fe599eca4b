"""PDF and Parquet, read in a child process.

Their parsers are native code that unpacks data out of the meter's sight, and PDFium is not thread-safe. This
way a hostile file can crash or exhaust only the child. One child serves all the files of a corpus.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

import orjson

from wholeword.errors import ReadError, WholewordError
from wholeword.limits import Limits, describe_size
from wholeword.reading.files import OpenFile
from wholeword.reading.records.documents import Records
from wholeword.reading.streams.byte_streams import DamagedError

_PROGRAM = Path(__file__).with_name("isolated_parsers.py")
# Arrow's own allocator and OpenBLAS's threads reserve far more memory than they use.
_ENVIRONMENT = {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}


class ParserProcess:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._child: subprocess.Popen[bytes] | None = None

    def pdf_text(self, file: OpenFile) -> Generator[bytes, None, None]:
        """Blocks of UTF-8, with a blank line after each page."""
        has_text, pictured = False, []
        for number, page in enumerate(self._answers(file, "pdf"), 1):
            has_text = has_text or bool(page["text"])
            pictured += [number] if page["pictures"] else []
            yield f"{page['text']}\n\n".encode() if page["text"] else b""
        if not has_text:
            message = f"{file.name} is a PDF without a text layer, such as a scan."
            raise ReadError(message, "Run it through OCR first, for example with OCRmyPDF.")
        for number in pictured:
            file.fault("page_without_text", f"page {number:,}")

    def parquet_rows(self, file: OpenFile) -> Generator[Records, None, None]:
        read = 0
        for answer in self._answers(file, "parquet"):
            yield list(enumerate(answer["rows"], read + 1))
            read += len(answer["rows"])

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            with suppress(OSError), child:
                pass

    def _answers(self, file: OpenFile, format: str) -> Iterator[dict[str, Any]]:
        finished, counted = False, 0
        size = file.stream.path.stat().st_size if file.stream.path else 0
        try:
            for line in self._ask(file, format):
                answer = orjson.loads(line) if line.endswith(b"\n") else {"error": "crash"}
                if finished := "end" in answer:
                    return
                if "error" in answer:
                    raise self._refusal(file, answer["error"])
                file.meter.add_packed(int(size * answer["done"]) - counted)
                counted = int(size * answer["done"])
                file.meter.add_unpacked(len(line))
                yield answer
            raise self._refusal(file, "crash")
        finally:
            if not finished:
                self.close()

    def _ask(self, file: OpenFile, format: str) -> IO[bytes]:
        caps = str(self._limits.max_parser_memory_bytes), str(self._limits.max_parser_seconds)
        self._child = self._child or subprocess.Popen(
            [sys.executable, "-P", _PROGRAM, *caps],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _ENVIRONMENT,
        )
        requests = cast(IO[bytes], self._child.stdin)
        path = os.fsencode(file.stream.path).hex() if file.stream.path else None
        # If the child has died, its missing answer says so.
        with suppress(BrokenPipeError):
            requests.write(orjson.dumps({"format": format, "path": path}) + b"\n")
            if not path:
                for block in file.stream.blocks():
                    requests.write(b"%d\n%b" % (len(block), block))
                requests.write(b"0\n")
            requests.flush()
        return cast(IO[bytes], self._child.stdout)

    def _refusal(self, file: OpenFile, cause: str) -> WholewordError:
        if cause == "password":
            return ReadError(f"{file.name} is protected by a password.", "Save a copy without one.")
        if cause == "library":
            message = f"The library that reads {file.name} cannot be loaded."
            return ReadError(message, "Install pypdfium2 for PDF, or pyarrow for Parquet.")
        if cause == "memory":
            return self._limits.exceeded(
                "max_parser_memory_bytes", f"{file.name} needs too much memory", "Split it"
            )
        if cause == "damaged":
            return DamagedError.of(file.name)
        if self._child and sys.platform != "win32" and self._child.wait() == -signal.SIGALRM:
            return self._limits.exceeded(
                "max_parser_seconds", f"A part of {file.name} takes too long", "Leave it out"
            )
        memory = describe_size(self._limits.max_parser_memory_bytes)
        message = f"{file.name} stopped its parser: it is damaged, or needs more than {memory} of memory."
        return ReadError(message, "Save it again, or raise WHOLEWORD_MAX_PARSER_MEMORY_BYTES.")
