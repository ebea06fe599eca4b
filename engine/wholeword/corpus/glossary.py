"""A glossary lists the terms that a user wants kept whole."""

from dataclasses import dataclass

from pydantic import BaseModel

EVERY_FIELD = "*"
"""As a `term_field`, this takes every line and cell of a file. A list for `exclude` is read so."""


@dataclass(frozen=True, slots=True)
class Term:
    """A glossary may have millions of these, and a Pydantic model would take ten times the memory."""

    text: str
    """The text is in NFC and trimmed, with single spaces inside."""
    category: str | None = None


class Glossary(BaseModel):
    terms: list[Term]
    """The terms are in the file's order. No two have the same text, but they may differ only in case."""
    duplicates: int = 0
    """This many entries repeated an earlier term."""
    warnings: list[str] = []
