"""Format numbers, times and names for people to read."""

import json
import re
from datetime import UTC, datetime
from functools import cache

from markupsafe import Markup, escape
from pydantic import BaseModel

from wholeword.corpus.languages import UNKNOWN_LANGUAGE, named_languages

MISSING = "–"

ALGORITHMS = {
    "bpe": "Byte-level BPE",
    "wordpiece": "WordPiece",
    "unigram": "Unigram",
    "sentencepiece-bpe": "SentencePiece BPE",
    "char-bpe": "Character BPE",
}


def count(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}".replace("-", "−")


def decimal(value: float | None, places: int = 2) -> str:
    return MISSING if value is None else f"{value:,.{places}f}".replace("-", "−")


def score(value: float | None) -> str:
    """Format a merge's score, which may be a count, a gain in likelihood or a tiny ratio."""
    return count(value) if value is None or abs(value) >= 1000 else f"{value:.4g}".replace("-", "−")


def percent(share: float | None, places: int = 1) -> str:
    """Format a share as a percentage. Only exactly none or all is shown as 0% or 100%."""
    if share is None:
        return MISSING
    least = 10.0**-places
    if 0 < abs(share) * 100 < least:
        return f"<{least:g}%"
    if 100 - least < share * 100 < 100:
        return f">{100 - least:g}%"
    return f"{decimal(share * 100, places if share not in (0, 1) else 0)}%"


def signed(shown: str, value: float) -> str:
    """Put the sign of `value` before `shown`, which is its formatted absolute value."""
    if shown.startswith("<"):
        return shown
    return ("+" if value > 0 else "−" if value < 0 else "") + shown


def compact(value: float) -> str:
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= unit:
            return f"{round(value / unit, 1):g}{suffix}"
    return f"{value:g}"


def size(amount: int) -> str:
    for unit, name in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")):
        if amount >= unit:
            return f"{amount / unit:.1f} {name}"
    return plural(amount, "byte")


def plural(amount: int, one: str, many: str | None = None) -> str:
    return f"{amount:,} {one if amount == 1 else many or one + 's'}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.0f} s"
    minutes = int(seconds // 60)
    return f"{minutes} min {int(seconds % 60)} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def moment(when: datetime) -> Markup:
    """Format a time in UTC. The page's script converts it to the reader's time zone."""
    when = when.astimezone(UTC)
    return Markup('<time datetime="{}">{}</time>').format(when.isoformat(), f"{when:%d %b %Y, %H:%M} UTC")


def prose(message: str) -> Markup:
    """Escape a message, and show the names that it has in backticks as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(message))))


def algorithm_name(algorithm: str) -> str:
    return ALGORITHMS.get(algorithm, algorithm)


def language_name(code: str) -> str:
    return "Unknown" if code == UNKNOWN_LANGUAGE else _language_names().get(code, code)


@cache
def _language_names() -> dict[str, str]:
    return dict(reversed(named_languages()))


def spec_json(spec: BaseModel) -> str:
    """Format a spec as JSON, with one field on each line."""
    fields = spec.model_dump(mode="json", exclude_none=True).items()
    lines = (f'  "{name}": {json.dumps(value, ensure_ascii=False)}' for name, value in fields)
    return "{\n" + ",\n".join(lines) + "\n}"
