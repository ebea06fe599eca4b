"""These are all the limits on what users send. The service reads each from a `WHOLEWORD_MAX_*` setting."""

from pydantic import BaseModel, ConfigDict, Field

from wholeword.errors import LimitError

MIB = 1 << 20
GIB = 1 << 30


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    max_upload_bytes: int = Field(default=50 * GIB, ge=1, description="One upload, as it is sent.")
    max_unpacked_bytes: int = Field(
        default=200 * GIB, ge=1, description="All that the compressed files of one corpus unpack to."
    )
    max_unpack_ratio: int = Field(
        default=500, ge=1, description="Unpacked over packed size, once a file has unpacked to 64 MiB."
    )
    max_archive_members: int = Field(
        default=1_000_000, ge=1, description="Entries in an archive, with those of archives inside it."
    )
    max_archive_depth: int = Field(
        default=6, ge=1, le=50, description="Layers of archive and compression; a .tar.gz is two."
    )
    max_nesting_depth: int = Field(default=128, ge=2, le=200, description="Levels of JSON or XML.")
    max_document_bytes: int = Field(default=64 * MIB, ge=1, description="One document, record or row.")
    max_record_values: int = Field(
        default=1_000_000, ge=1, description="Keys and values in one JSON record; lines in one row of CSV."
    )
    max_columns: int = Field(default=20_000, ge=1, description="Cells in one row of CSV.")
    max_parser_seconds: int = Field(
        default=60, ge=1, description="For one PDF page, one sheet, or one batch of Parquet rows."
    )
    max_parser_memory_bytes: int = Field(
        default=2 * GIB,
        ge=256 * MIB,
        description="For the process that reads PDF, Parquet and workbooks, on Linux, and for a zstd window.",
    )
    max_glossary_bytes: int = Field(default=512 * MIB, ge=1, description="A glossary, unpacked.")
    max_glossary_terms: int = Field(default=2_000_000, ge=1, description="Terms in a glossary.")
    max_term_characters: int = Field(default=500, ge=1, description="One term; a longer one is skipped.")
    max_encode_bytes: int = Field(default=MIB, ge=1, description="Text in one request to encode.")

    def exceeded(self, limit: str, what: str, remedy: str) -> LimitError:
        """Return the error for going past the field `limit`. `remedy` is the alternative to raising it."""
        value = getattr(self, limit)
        shown = describe_size(value) if limit.endswith("_bytes") else f"{value:,}"
        return LimitError(f"{what}: the limit is {shown}.", f"{remedy}, or raise WHOLEWORD_{limit.upper()}.")


def describe_size(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (1 << 10, "KiB")):
        if size >= unit:
            return f"{size / unit:.4g} {name}"
    return f"{size} bytes"
