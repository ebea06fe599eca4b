"""These routes serve `/v1/comparisons`. The routes for their statistics are in `tables.routes`."""

from typing import Annotated

from fastapi import APIRouter, Query

from wholeword_service.comparisons import queries
from wholeword_service.jobs.kinds import comparing
from wholeword_service.schemas import Comparison, ComparisonRequest, Deletion, Job, ListQuery, Page, Rename
from wholeword_service.web.dependencies import CallerScope, Creating

router = APIRouter(prefix="/v1/comparisons", tags=["Comparisons"])


@router.post("", status_code=202)
def create_comparison(scope: CallerScope, body: ComparisonRequest, creation: Creating) -> Job:
    """Measure any tokenizers on a corpus. The job has a `comparison_id` once it has succeeded."""
    job = comparing.submit(scope, body, creation.idempotency(body.model_dump_json()))
    creation.locate("jobs", job.id)
    return job


@router.get("")
def list_comparisons(scope: CallerScope, query: Annotated[ListQuery, Query()]) -> Page[Comparison]:
    return queries.list_comparisons(scope, query)


@router.get("/{id}")
def get_comparison(scope: CallerScope, id: str) -> Comparison:
    return queries.get_comparison(scope, id)


@router.patch("/{id}")
def rename_comparison(scope: CallerScope, id: str, body: Rename) -> Comparison:
    return queries.rename_comparison(scope, id, body.name)


@router.delete("/{id}")
def delete_comparison(scope: CallerScope, id: str) -> Deletion:
    return queries.delete_comparison(scope, id)
