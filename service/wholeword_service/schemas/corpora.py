"""These schemas describe corpora and glossaries."""

from typing import Literal

from pydantic import BaseModel, Field

from wholeword.corpus.summary import CorpusSummary
from wholeword.reading.options import ReadOptions
from wholeword.spec import Preset
from wholeword_service.schemas.common import Failure, Resource, UploadOptions

CorpusStatus = Literal["reading", "ready", "failed"]


class CorpusOptions(UploadOptions, ReadOptions):
    domain: Preset | None = Field(default=None, description="Jobs that name no preset use this one.")


class GlossaryOptions(UploadOptions):
    encoding: str | None = Field(
        default=None, max_length=100, description="By default the encoding is detected."
    )
    term_field: str | None = Field(
        default=None, max_length=1000, description="The column that holds the terms."
    )


class TrainingOptions(CorpusOptions):
    """These options apply to the files that come with a job."""

    term_field: str | None = Field(
        default=None, max_length=1000, description="The column of `terms` that holds the terms."
    )
    term_encoding: str | None = Field(
        default=None, max_length=100, description="The encoding of `terms`. By default it is detected."
    )


class UploadedFile(BaseModel):
    name: str
    bytes: int


class Corpus(Resource):
    status: CorpusStatus
    progress: float = Field(description="The share that has been read, 0 to 1.")
    domain: Preset | None
    files: list[UploadedFile]
    options: ReadOptions
    summary: CorpusSummary | None = Field(description="What was read. It is set once the corpus is `ready`.")
    warnings: list[str]
    error: Failure | None
    stored_bytes: int


class Glossary(Resource):
    term_count: int
    categories: dict[str, int] = Field(description="The number of terms in each category.")
    warnings: list[str]
