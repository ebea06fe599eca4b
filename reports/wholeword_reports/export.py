"""Tables as files to download."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n\r"}
_ROWS_A_CHUNK = 2000


def spreadsheet_safe(value: Any) -> Any:
    """Text that a spreadsheet would run gets a leading apostrophe. Numbers stay numbers."""
    if isinstance(value, list):
        value = " ".join(value)
    if not isinstance(value, str):
        return value
    # A NUL cuts the line short in most readers.
    shown = value.translate(_CONTROL_PICTURES)
    return f"'{shown}" if _FORMULA.match(shown) else shown


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    # Without the mark Excel reads UTF-8 as the local code page.
    yield "\ufeff".encode()
    lines = chain([header], rows)
    while batch := list(islice(lines, _ROWS_A_CHUNK)):
        buffer = io.StringIO()
        # Quoted, since a spreadsheet that splits at semicolons would find a formula in `a;=1`.
        csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC).writerows(
            map(spreadsheet_safe, row) for row in batch
        )
        yield buffer.getvalue().encode()


def text_chunks(texts: Iterator[str]) -> Iterator[bytes]:
    while batch := list(islice(texts, _ROWS_A_CHUNK)):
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
    return [*_TERM_FIELDS, *(f"{name}: {part}" for name in tokenizers for part in parts)]


def term_cells(row: Mapping[str, Any]) -> list[Any]:
    cuts = (("|".join(cut["pieces"]), cut["mean_pieces"], cut["whole"]) for cut in row["cuts"])
    return [*(row[name] for name in _TERM_FIELDS), *chain.from_iterable(cuts)]
