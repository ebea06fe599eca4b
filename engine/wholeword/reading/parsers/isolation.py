"""This module runs native parsers in a child process, which serves all the files of a corpus.

Such a parser unpacks data where the meter cannot see it, and PDFium is not thread-safe. In a child process,
a hostile file can crash or exhaust only the child.
"""

from collections.abc import Callable, Generator, Iterable
from typing import IO, Any

from wholeword.errors import ReadError, WholewordError
from wholeword.limits import Limits, describe_size
from wholeword.processes import Answer, Child, ChildFailedError, ChildLimits
from wholeword.reading.files import OpenFile
from wholeword.reading.streams.byte_streams import DamagedError

Parse = Callable[[IO[bytes], str | None], Iterable[Answer]]
"""A parser gets the file's content or else its path. Each answer has `done`, the share that is read."""


class ParserProcess:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._child: Child | None = None

    def answers(self, file: OpenFile, parse: Parse) -> Generator[tuple[dict[str, Any], bytes], None, None]:
        """Yield what `parse` makes of the file in the child, and count it against the limits."""
        if not (self._child and self._child.is_running):
            memory, seconds = self._limits.max_parser_memory_bytes, self._limits.max_parser_seconds
            self._child = Child(ChildLimits(memory_bytes=memory, answer_seconds=seconds))
        path, counted = file.stream.path, 0
        size = path.stat().st_size if path else 0
        data = () if path else file.stream.blocks()
        try:
            for answer in self._child.call(parse, str(path) if path else None, data=data):
                done = max(counted, int(size * answer.value.get("done", 0)))
                file.meter.add_packed(done - counted)
                file.meter.add_unpacked(len(answer.data))
                counted = done
                yield answer
        except ChildFailedError as failure:
            raise self._refusal(file, failure) from None

    def close(self) -> None:
        if self._child:
            self._child.close()

    def _refusal(self, file: OpenFile, failure: ChildFailedError) -> WholewordError:
        limits = self._limits
        match failure.cause:
            case "import":
                message = f"The library that reads {file.name} cannot be loaded."
                return ReadError(
                    message,
                    "Install pypdfium2 for PDF, pyarrow for Parquet, python-calamine for workbooks, "
                    "and pyoxigraph for RDF.",
                )
            case "memory":
                what = f"{file.name} needs too much memory"
                return limits.exceeded("max_parser_memory_bytes", what, "Split it")
            case "time":
                what = f"A part of {file.name} takes too long"
                return limits.exceeded("max_parser_seconds", what, "Leave it out")
            case "exception":
                return DamagedError.of(file.name)
        memory = describe_size(limits.max_parser_memory_bytes)
        message = f"{file.name} stopped its parser: it is damaged, or needs more than {memory} of memory."
        return ReadError(message, "Save it again, or raise WHOLEWORD_MAX_PARSER_MEMORY_BYTES.")
