"""Jobs, their events, and comparisons."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from wholeword.progress import Stage
from wholeword.spec import Reference, Spec
from wholeword_service.schemas.common import Failure, ListQuery, Name, RequestModel, Resource

JobKind = Literal["train", "compare"]
JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
EventType = Literal["queued", "running", "stage", "note", "warning", "succeeded", "failed", "cancelled"]

UNFINISHED: tuple[JobStatus, ...] = ("queued", "running")


class TrainingRequest(Spec):
    """A spec, and a name for the job and its tokenizer."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "corpora": [{"id": "cor_0652f1c0a3b2d19c4e7a5f3b8d"}],
                    "preset": "medical",
                    "vocab_size": 32000,
                }
            ]
        }
    )

    name: Name | None = None


class ComparisonSpec(RequestModel):
    tokenizers: list[Reference] = Field(
        min_length=1,
        max_length=16,
        description="Ids or Hugging Face repository names.",
        examples=[["tok_0652f1c0a3b2d19c4e7a5f3b8d", "openai-community/gpt2"]],
    )
    corpus: Reference = Field(examples=["cor_0652f1c0a3b2d19c4e7a5f3b8d"])
    glossary: Reference | None = None
    baselines: list[Reference] = Field(
        default=[],
        max_length=16,
        description="What savings are measured against. Default: the second tokenizer.",
    )
    evaluate_on: list[Reference] = Field(default=[], max_length=16, description="Other corpora to report on.")
    parallel: Reference | None = Field(default=None, description="A corpus of translated sentences.")


class ComparisonRequest(ComparisonSpec):
    name: Name | None = None


class Job(Resource):
    kind: JobKind
    status: JobStatus
    stage: Stage | None = Field(description="`reading` while it waits for a corpus.")
    progress: float = Field(description="The share of the whole job that is done, 0 to 1.")
    stage_progress: float = Field(description="The share of the stage that is done, 0 to 1.")
    spec: ComparisonSpec | Spec = Field(description="With defaults filled in; final once it has succeeded.")
    tokenizer_id: str | None
    comparison_id: str | None
    warnings: list[str]
    error: Failure | None
    attempt: int = Field(description="How many times a worker has started it.")
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED


class JobQuery(ListQuery):
    status: JobStatus | None = None
    kind: JobKind | None = None


class JobEvent(BaseModel):
    id: int = Field(description="Counts up from 1 within a job.")
    created_at: datetime
    type: EventType
    stage: Stage | None
    message: str


class Contender(BaseModel):
    """A tokenizer that a report measures."""

    name: str = Field(description="As the report and the term table call it.")
    tokenizer_id: str = Field(description="It may have been deleted since.")
    role: Literal["subject", "baseline"]


class Comparison(Resource):
    job_id: str
    spec: ComparisonSpec
    verdict: str
    contenders: list[Contender]
    warnings: list[str]
