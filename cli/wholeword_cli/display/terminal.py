"""Results go to stdout, and all else to stderr. Users' text cannot steer the terminal from either."""

import json
import re
import sys
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str, encoding: str | None = None) -> str:
    encoding = encoding or "utf-8"
    return _CONTROLS.sub("\ufffd", text).encode(encoding, "replace").decode(encoding)


def show(text: str = "") -> None:
    print(harmless(text, sys.stdout.encoding), flush=True)


def tell(text: str) -> None:
    print(harmless(text, sys.stderr.encoding), file=sys.stderr, flush=True)


def show_json(value: Any) -> None:
    """`value` may hold Pydantic models."""
    print(json.dumps(value, indent=2, default=lambda model: model.model_dump(mode="json")), flush=True)


def show_table(header: Sequence[str], rows: Sequence[Sequence[str]], figures: Collection[int] = ()) -> None:
    """A row a line, never wrapped or cut, so that ids can be copied. Columns in `figures` align right."""
    lines = [[cell.replace("\n", "␊") for cell in row] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = (gaps[at] + cell if at in figures else cell + gaps[at] for at, cell in enumerate(line))
        show("  ".join(cells).rstrip())


def _width(text: str) -> int:
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
