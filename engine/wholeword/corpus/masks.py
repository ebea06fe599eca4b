"""Describes the masks that de-identification leaves in text, such as `[**Hospital 12**]`. None is jargon."""

import re

MASK_START = "[**"
MASK = re.compile(rb"\[\*\*[^\n\[\]]{1,120}?\*\*\](?!\(http)")
"""Training learns the brackets, but nothing from the label. Markdown writes a bold link in the same way."""

_LABEL = r"(?:[A-Z]{3,}(?:[-_ :][A-Z\d]+){1,4}|(?i:name|date|patient|redacted|phi|person))[\]>}]"
_PATTERNS = (
    MASK.pattern.decode(),
    *(start + _LABEL for start in (r"\[", "<", r"\{")),
    r"\*\*[A-Z]{2,}(?:-[A-Z]+){0,4}\[[^\n\[\]]{1,60}\]",
    r"XXX(?<!\wXXX)X*\b",
    r"xxx(?<!\wxxx)x*\b",
)


def find_masks(text: str) -> list[tuple[int, int]]:
    """Find these masks and the others: `<FIRST_NAME>`, `[REDACTED]`, `**NAME[AAA]` and `XXXX`."""
    return sorted(match.span() for pattern in _PATTERNS for match in re.finditer(pattern, text))
