"""What every resource shares: names, lists, errors and deletion."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

MAX_NAME_LENGTH = 255
MAX_PAGE_SIZE = 1000

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f\x7f]+$")]
ResourceKind = Literal["corpus", "glossary", "job", "tokenizer", "comparison"]
Item = TypeVar("Item")


class RequestModel(BaseModel):
    """What a caller sends. A misspelt field is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Resource(BaseModel):
    id: str
    name: str
    created_at: datetime


class Rename(RequestModel):
    name: Name = Field(examples=["Discharge notes, 2024"])


class UploadOptions(RequestModel):
    """Given in the query, or as multipart fields."""

    filename: Name | None = Field(default=None, description="Of a raw body.", examples=["notes.jsonl.gz"])
    name: Name | None = Field(default=None, description="Default: the file's.")


class ListQuery(RequestModel):
    limit: int = Field(default=50, ge=1, le=MAX_PAGE_SIZE)
    after: str | None = Field(
        default=None, pattern=r"^[a-z]+_[0-9a-f]{1,40}$", description="The `id` of the last item seen."
    )


class Page(BaseModel, Generic[Item]):
    data: list[Item]
    has_more: bool


class Failure(BaseModel):
    """Why a job or a corpus failed."""

    code: str = Field(examples=["unreadable_file"])
    message: str = Field(examples=["`notes.jsonl` holds no text."])
    fix: str = Field(examples=["Upload a file with at least one document."])


class Fault(BaseModel):
    field: str = Field(description="With dots between its levels.", examples=["corpora.0.weight"])
    message: str


class Problem(BaseModel):
    """An error, in the form of RFC 9457."""

    type: str = Field(examples=["urn:wholeword:problem:not_found"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(
        description="`message` and `fix` together.",
        examples=["There is no such job. List them with GET /v1/jobs."],
    )
    code: str = Field(description="Stable, for programs.", examples=["not_found"])
    message: str = Field(examples=["There is no such job."])
    fix: str = Field(examples=["List them with GET /v1/jobs."])
    request_id: str | None = None
    errors: list[Fault] = Field(default=[], description="For an invalid request, each field at fault.")


class Workspace(BaseModel):
    name: str
    read_only: bool = Field(description="Whether the caller's key is.")
    stored_bytes: int
    max_stored_bytes: int
    queued_jobs: int
    max_queued_jobs: int
    max_requests_per_minute: int


class Remnant(BaseModel):
    kind: ResourceKind
    id: str
    name: str


class Deletion(BaseModel):
    id: str
    deleted: Literal[True] = True
    cancelled_jobs: list[str] = Field(default=[], description="Unfinished jobs that needed it.")
    remaining: list[Remnant] = Field(default=[], description="What was made from it and is still stored.")
    note: str = Field(description="What was removed and what remains, in words.")
