"""Print results to stdout, and everything else to stderr.

Control characters are replaced on both, so that a user's text cannot send commands to the terminal.
"""

import json
import re
import sys
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def sanitize(text: str, encoding: str | None = None) -> str:
    """Replace control characters, and any characters that `encoding` cannot represent."""
    encoding = encoding or "utf-8"
    return _CONTROLS.sub("\ufffd", text).encode(encoding, "replace").decode(encoding)


def show(text: str = "") -> None:
    print(sanitize(text, sys.stdout.encoding), flush=True)


def show_stderr(text: str) -> None:
    print(sanitize(text, sys.stderr.encoding), file=sys.stderr, flush=True)


def show_json(value: Any) -> None:
    """Print a value as JSON. It may contain Pydantic models."""
    print(json.dumps(value, indent=2, default=lambda model: model.model_dump(mode="json")), flush=True)


def show_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], right_aligned: Collection[int] = ()
) -> None:
    """Print one line for each row. Nothing is wrapped or shortened, so that ids can be copied."""
    lines = [[cell.replace("\n", "␊") for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (
            gaps[index] + cell if index in right_aligned else cell + gaps[index]
            for index, cell in enumerate(line)
        )
        show("  ".join(cells).rstrip())


def _width(text: str) -> int:
    """Return the number of terminal columns that the text takes."""
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
