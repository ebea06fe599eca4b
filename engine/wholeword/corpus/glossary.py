"""A glossary lists the terms that a user wants kept whole."""

from pydantic import BaseModel, ConfigDict

EVERY_FIELD = "*"
"""As a `term_field`, this takes every line and cell of a file. A list for `exclude` is read so."""


class Term(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    """The text is in NFC and trimmed, with single spaces inside."""
    category: str | None = None


class Glossary(BaseModel):
    terms: list[Term]
    """The terms are in the file's order. No two have the same text, but they may differ only in case."""
    duplicates: int = 0
    """This many entries repeated an earlier term."""
    warnings: list[str] = []
