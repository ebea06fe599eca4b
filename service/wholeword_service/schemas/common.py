"""Every resource shares these schemas for names, lists, errors and deletion."""

from datetime import datetime
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

MAX_NAME_LENGTH = 255
MAX_PAGE_SIZE = 1000

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^[^\x00-\x1f\x7f]+$")]
ResourceKind = Literal["corpus", "glossary", "job", "tokenizer", "comparison", "advice"]
Item = TypeVar("Item")


class RequestModel(BaseModel):
    """A caller sends this model. A misspelt field is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Resource(BaseModel):
    id: str
    name: str
    created_at: datetime


class Rename(RequestModel):
    name: Name = Field(examples=["Discharge notes, 2024"])


class UploadOptions(RequestModel):
    """These options are given in the query, or as multipart fields."""

    filename: Name | None = Field(
        default=None,
        description="The name of the file that is sent as a raw body.",
        examples=["notes.jsonl.gz"],
    )
    name: Name | None = Field(default=None, description="The default is the file's name.")


class ListQuery(RequestModel):
    limit: int = Field(default=50, ge=1, le=MAX_PAGE_SIZE)
    after: str | None = Field(
        default=None, pattern=r"^[a-z]+_[0-9a-f]{1,40}$", description="The `id` of the last item seen."
    )


class Page(BaseModel, Generic[Item]):
    data: list[Item]
    has_more: bool


class Failure(BaseModel):
    """This says why a job or a corpus failed."""

    code: str = Field(examples=["unreadable_file"])
    message: str = Field(examples=["`notes.jsonl` holds no text."])
    fix: str = Field(examples=["Upload a file with at least one document."])


class Fault(BaseModel):
    field: str = Field(description="The field's path, joined by dots.", examples=["corpora.0.weight"])
    message: str


class Problem(BaseModel):
    """This is an error, in the form of RFC 9457."""

    type: str = Field(examples=["urn:wholeword:problem:not_found"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(
        description="This joins `message` and `fix`.",
        examples=["There is no such job. List them with GET /v1/jobs."],
    )
    code: str = Field(description="Programs can rely on this code.", examples=["not_found"])
    message: str = Field(examples=["There is no such job."])
    fix: str = Field(examples=["List them with GET /v1/jobs."])
    request_id: str | None = None
    errors: list[Fault] = Field(default=[], description="The invalid fields of an invalid request.")


class Workspace(BaseModel):
    name: str
    read_only: bool = Field(description="Whether the caller's key is read-only.")
    stored_bytes: int
    max_stored_bytes: int
    queued_jobs: int
    queued_uploads: int = Field(
        default=0,
        description="Corpora that wait to be read for no job. They count against `max_queued_jobs`.",
    )
    max_queued_jobs: int
    max_requests_per_minute: int


class Remnant(BaseModel):
    kind: ResourceKind
    id: str
    name: str


class Deletion(BaseModel):
    id: str
    deleted: Literal[True] = True
    cancelled_jobs: list[str] = Field(default=[], description="The unfinished jobs that needed the resource.")
    remaining: list[Remnant] = Field(
        default=[], description="What was made from the resource and is still stored."
    )
    note: str = Field(description="What was removed and what remains, in words.")
