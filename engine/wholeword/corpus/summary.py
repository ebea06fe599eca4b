"""A summary records what was found when a corpus was read."""

from pydantic import BaseModel, Field


class LanguageSize(BaseModel):
    documents: int
    bytes: int


class Note(BaseModel):
    """A note reports something in a file that was skipped, replaced or guessed. It never quotes the text."""

    kind: str = Field(description="A stable name, such as `broken_record`.")
    message: str
    count: int = 1
    positions: list[str] = Field(default=[], description="The first few, such as `line 12`.")

    def __str__(self) -> str:
        if not self.positions:
            return self.message
        more = ", ..." if self.count > len(self.positions) else ""
        return f"{self.message} ({self.count:,}: {', '.join(self.positions)}{more})"


class FileSummary(BaseModel):
    name: str = Field(description="For a member of an archive, `archive.zip/member.txt`.")
    format: str | None = None
    encoding: str | None = Field(default=None, description="Null if the format is not text.")
    separator: str | None = Field(default=None, description="The CSV separator, or null for one column.")
    text_field: str | None = None
    language_field: str | None = None
    group_field: str | None = None
    document: str | None = Field(
        default=None, description="What one document is: record, file, passage, paragraph or line."
    )
    documents: int = Field(default=0, description="Documents kept.")
    bytes: int = Field(default=0, description="UTF-8 bytes of text kept.")
    duplicates: int = Field(default=0, description="Documents dropped as exact copies.")
    skipped: str | None = Field(default=None, description="Why the whole file was left out, if it was.")
    notes: list[Note] = []


class Sample(BaseModel):
    text: str = Field(description="The start of a document.")
    language: str


class CorpusSummary(BaseModel):
    documents: int = Field(description="Documents kept.")
    bytes: int = Field(description="UTF-8 bytes of text kept.")
    groups: int | None = Field(default=None, description="The number of groups; null without `group_field`.")
    shards: int
    digest: str = Field(description="A hash of the documents in their order, whatever files they came in.")
    languages: dict[str, LanguageSize] = Field(description="Largest first; `und` is unknown.")
    detected: int = Field(default=0, description="Documents whose language was detected, not given.")
    duplicates: int = Field(default=0, description="Documents dropped as exact copies.")
    folded: int = Field(default=0, description="Documents that normalisation to NFC and LF changed.")
    parallel: bool = Field(default=False, description="Records share their ids across languages.")
    files_read: int = 0
    files_skipped: int = Field(default=0, description="Files in archives and folders that gave no text.")
    litter: int = Field(default=0, description="Ignored hidden and system files in archives and folders.")
    files: list[FileSummary] = Field(
        default=[], description="The first 1,000 files, and up to 1,000 more that have something to report."
    )
    samples: list[Sample] = []
    warnings: list[str] = []
