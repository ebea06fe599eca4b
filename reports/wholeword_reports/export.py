"""Write tables as CSV or as plain text, in chunks."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n\r"}
_ROWS_PER_CHUNK = 2000


def spreadsheet_safe(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Numbers stay numbers."""
    if isinstance(value, list):
        value = " ".join(value)
    if not isinstance(value, str):
        return value
    # Control characters become visible symbols, since most readers end the line at a NUL.
    shown = value.translate(_CONTROL_PICTURES)
    return f"'{shown}" if _FORMULA.match(shown) else shown


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    yield "\ufeff".encode()
    lines = chain([header], rows)
    while batch := list(islice(lines, _ROWS_PER_CHUNK)):
        buffer = io.StringIO()
        # Text is quoted, since a spreadsheet that splits at semicolons would find a formula in `a;=1`.
        csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(
            map(spreadsheet_safe, row) for row in batch
        )
        yield buffer.getvalue().encode()


def text_chunks(texts: Iterator[str]) -> Iterator[bytes]:
    """Yield one line for each text, with visible symbols in place of its own line breaks."""
    while batch := list(islice(texts, _ROWS_PER_CHUNK)):
        yield "".join(text.replace("\n", "␊").replace("\r", "␍") + "\n" for text in batch).encode()


_TERM_FIELDS = (
    "term",
    "category",
    "source",
    "occurrences",
    "unseen",
    "cost",
    "change",
    "tokens_saved",
    "reason",
)


def term_header(tokenizers: Sequence[str]) -> list[str]:
    parts = ("pieces", "mean pieces", "share whole")
    return [*_TERM_FIELDS, *(f"{name}: {part}" for name in tokenizers for part in parts), "language"]


def term_cells(row: Mapping[str, Any]) -> list[Any]:
    cuts = (("|".join(cut["pieces"]), cut["mean_pieces"], cut["whole"]) for cut in row["cuts"])
    return [*(row[name] for name in _TERM_FIELDS), *chain.from_iterable(cuts), row.get("language")]
