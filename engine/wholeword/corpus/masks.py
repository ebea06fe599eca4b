"""Describes the masks that de-identification leaves in text, such as `[**Hospital 12**]`. None is jargon."""

import re

MASK_START = "[**"
MASK = re.compile(rb"\[\*\*[^\n\[\]]{1,120}?\*\*\](?!\(http)")
"""Training learns the brackets, but nothing from the label. Markdown writes a bold link in the same way."""

ANY_MASK = re.compile(
    MASK.pattern.decode()
    + r"|[\[<{]{1,2}(?:[A-Z]{3,}(?:[-_ :][A-Z\d]+){1,4}|(?i:name|date|patient|redacted|phi|person))[\]>}]{1,2}"
    r"|\*\*[A-Z]{2,}(?:-[A-Z]+)*\[[^\n\[\]]{1,60}\]"
    r"|XXX+\b|xxx+\b"
)
"""The report mines no terms from these either: `<FIRST_NAME>`, `[REDACTED]`, `**NAME[AAA]` and `XXXX`."""
