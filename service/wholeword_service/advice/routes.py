"""These routes serve `/v1/advice`."""

from typing import Annotated

from fastapi import APIRouter, Query

from wholeword_service.advice import queries
from wholeword_service.jobs.kinds import advising
from wholeword_service.schemas import AdviceRequest, Deletion, Job, ListQuery, Page, Rename, StoredAdvice
from wholeword_service.web.dependencies import CallerScope, Creating

router = APIRouter(prefix="/v1/advice", tags=["Advice"])


@router.post("", status_code=202)
def create_advice(scope: CallerScope, body: AdviceRequest, creation: Creating) -> Job:
    """Try each way of changing each model's tokenizer. The job has a `result_id` once it has succeeded."""
    job = advising.submit(scope, body, creation.idempotency(body.model_dump_json()))
    creation.locate("jobs", job.id)
    return job


@router.get("")
def list_advice(scope: CallerScope, query: Annotated[ListQuery, Query()]) -> Page[StoredAdvice]:
    return queries.list_advice(scope, query)


@router.get("/{id}")
def get_advice(scope: CallerScope, id: str) -> StoredAdvice:
    return queries.get_advice(scope, id)


@router.patch("/{id}")
def rename_advice(scope: CallerScope, id: str, body: Rename) -> StoredAdvice:
    return queries.rename_advice(scope, id, body.name)


@router.delete("/{id}")
def delete_advice(scope: CallerScope, id: str) -> Deletion:
    return queries.delete_advice(scope, id)
