"""A glossary: the terms that a user wants kept whole."""

from pydantic import BaseModel, ConfigDict


class Term(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    """NFC, trimmed, with single spaces inside."""
    category: str | None = None


class Glossary(BaseModel):
    terms: list[Term]
    """In the file's order, no two with the same text; they may differ in letter case alone."""
    duplicates: int = 0
    """Entries that repeated an earlier term."""
    warnings: list[str] = []
