"""A dry run shows what would be read. Unlike a summary's notes, it quotes each file."""

from pydantic import BaseModel, Field

from wholeword.corpus.glossary import Term
from wholeword.corpus.summary import FileSummary, LanguageSize, Note


class FilePreview(FileSummary):
    samples: list[str] = Field(description="The start of each of the file's first documents.")


class CorpusPreview(BaseModel):
    name: str
    complete: bool = Field(description="False if only the start was read, so that the counts are too low.")
    documents: int
    bytes: int
    duplicates: int
    languages: dict[str, LanguageSize]
    files_read: int
    files_skipped: int
    files: list[FilePreview] = Field(description="The first 1,000 files, and some more that have notes.")


class TermFile(BaseModel):
    name: str
    format: str | None
    encoding: str | None
    term_field: str | None = Field(description="The columns or fields that were read. Null for a plain list.")
    terms: int
    notes: list[Note]


class GlossaryPreview(BaseModel):
    name: str
    term_count: int
    duplicates: int
    first_terms: list[Term]
    files: list[TermFile]


class DryRun(BaseModel):
    corpora: list[CorpusPreview] = Field(description="The main corpus comes first.")
    glossaries: list[GlossaryPreview]
    warnings: list[str]
