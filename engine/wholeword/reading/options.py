"""This module defines the options for reading. Every default is worked out from the file itself."""

import codecs
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from wholeword.corpus.languages import language_code
from wholeword.errors import SpecError

DocumentUnit = Literal["auto", "file", "passage", "paragraph", "line"]
TextFormat = Literal[
    "text", "jsonl", "json", "csv", "tsv", "html", "xml",
    "rtf", "mail", "fhir", "hl7", "medline", "ris", "edgar", "pubtator", "conll",
]  # fmt: skip

Name = Annotated[str, Field(min_length=1, max_length=2000, pattern=r"^[^\x00]+$")]

# Python lists these as text encodings, but no file is stored in them.
_NOT_FILE_ENCODINGS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "utf-7"}


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    language: Name | None = Field(
        default=None, description="The language of documents whose record gives none. Default: detected."
    )
    text_field: Name | None = Field(
        default=None,
        description="The field, column or element with the text: `body`, `note.text`, `title,body`, `3`.",
    )
    language_field: Name | None = Field(default=None, description="The field or column with the language.")
    group_field: Name | None = Field(
        default=None,
        description="The field that says whose document it is, such as a patient's number. `min_documents` "
        "and the holdout then count these groups.",
    )
    encoding: Name | None = Field(default=None, description="Such as `windows-1252`. Default: detected.")
    format: TextFormat | None = Field(
        default=None, description="The format of files that are stored as text. Default: detected."
    )
    document: DocumentUnit = Field(
        default="auto",
        description="What one document is. `auto`: a record or a file, with large files cut into passages.",
    )
    keep_markup: bool = Field(default=False, description="Keep the HTML and RTF codes that a field holds.")
    deduplicate: bool = Field(default=True, description="Drop exact copies of a document.")
    strict: bool = Field(default=False, description="Refuse what would be skipped, replaced or guessed.")
    detect_languages: bool = Field(default=True, description="Detect a language that is not given.")

    @field_validator("document", mode="before")
    @classmethod
    def _default_for_none(cls, value: Any) -> Any:
        return "auto" if value is None else value

    @field_validator("language")
    @classmethod
    def _normalise_language(cls, value: str | None) -> str | None:
        if value is not None and language_code(value) is None:
            raise ValueError("use a language code such as `en`, `en-US` or `eng`")
        return value and language_code(value)

    @field_validator("encoding")
    @classmethod
    def _normalise_encoding(cls, value: str | None) -> str | None:
        if value is not None and file_encoding(value) is None:
            raise ValueError("use an encoding such as `utf-8`, `utf-16`, `windows-1252` or `shift_jis`")
        return file_encoding(value)


def file_encoding(name: str | None) -> str | None:
    """Return Python's name for an encoding, or None if no file can be stored in it."""
    with suppress(LookupError, ValueError):
        found = codecs.lookup((name or "").strip()).name
        # Encoding a string fails for a codec that is not for text, such as `zlib`.
        if found not in _NOT_FILE_ENCODINGS and "a".encode(found):
            return found
    return None


def parse_read_options(fields: Mapping[str, Any]) -> ReadOptions:
    """Validate options that a user wrote, naming each one that is wrong."""
    try:
        return ReadOptions.model_validate(fields)
    except ValidationError as error:
        faults = "; ".join(
            f"`{fault['loc'][0]}`: {fault['msg'].removeprefix('Value error, ')}" for fault in error.errors()
        )
        fix = f"The options are: {', '.join(ReadOptions.model_fields)}."
        raise SpecError(f"The options for reading are not valid. {faults}.", fix) from None
