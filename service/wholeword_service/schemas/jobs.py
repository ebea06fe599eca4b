"""These schemas describe jobs and their events."""

from datetime import datetime
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from wholeword.progress import Stage
from wholeword.spec import Spec
from wholeword_service.schemas.common import Failure, ListQuery, Name, Resource
from wholeword_service.schemas.job_kinds import JOB_KINDS, PUBLIC_KINDS

# These two types are built from the table of kinds, which a type checker cannot follow.
if TYPE_CHECKING:
    KindName = str
    JobSpec = Any
else:
    KindName = Literal[*PUBLIC_KINDS]
    JobSpec = reduce(or_, PUBLIC_KINDS.values())

JobStatus = Literal["queued", "running", "succeeded", "failed", "cancelled"]
EventType = Literal["queued", "running", "stage", "note", "warning", "succeeded", "failed", "cancelled"]

UNFINISHED: tuple[JobStatus, ...] = ("queued", "running")


class TrainingRequest(Spec):
    """This is a spec, with a name for the job and its tokenizer."""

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


class Job(Resource):
    kind: KindName
    status: JobStatus
    stage: Stage | None = Field(description="The stage is `reading` while the job waits for a corpus.")
    progress: float = Field(description="The share of the whole job that is done, 0 to 1.")
    stage_progress: float = Field(description="The share of the stage that is done, 0 to 1.")
    spec: JobSpec = Field(description="Its defaults are filled in. It is final once the job has succeeded.")
    tokenizer_id: str | None
    comparison_id: str | None
    result_id: str | None = Field(
        # The client may be talking to version 0.1.0, which sends only the two ids above.
        default_factory=lambda fields: fields["tokenizer_id"] or fields["comparison_id"],
        description="The id of what the job made, whatever its kind.",
    )
    warnings: list[str]
    error: Failure | None
    attempt: int = Field(description="How many times a worker has started the job.")
    started_at: datetime | None
    finished_at: datetime | None

    @field_validator("spec", mode="before")
    @classmethod
    def _parse_spec_by_kind(cls, spec: Any, info: ValidationInfo) -> Any:
        """Parse the spec by the job's kind. The union alone could confuse two kinds with the same fields."""
        if "kind" not in info.data:
            return spec
        # The client may be talking to a newer service, whose specs have more fields.
        return PUBLIC_KINDS[info.data["kind"]].model_validate(spec, extra="ignore")

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def label(self) -> str:
        """Return the name of the job's kind for people, such as "Training"."""
        return JOB_KINDS[self.kind].label

    @property
    def stages(self) -> tuple[Stage, ...]:
        """Return the stages that a job of this kind goes through, in order."""
        return tuple(JOB_KINDS[self.kind].stages)

    @property
    def result_path(self) -> str | None:
        """Return the result's page, such as `/tokenizers/ID`. The API has the same path under `/v1`."""
        return self.result_id and f"/{JOB_KINDS[self.kind].result}/{self.result_id}"


class JobQuery(ListQuery):
    status: JobStatus | None = None
    kind: KindName | None = None


class JobEvent(BaseModel):
    id: int = Field(description="Ids count up from 1 within a job.")
    created_at: datetime
    type: EventType
    stage: Stage | None
    message: str
