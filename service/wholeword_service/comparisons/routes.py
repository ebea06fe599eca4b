"""These routes serve `/v1/comparisons` and `/v1/checks`. The routes for statistics are in `tables.routes`."""

from typing import Annotated

from fastapi import APIRouter, Query

from wholeword_service.comparisons import queries
from wholeword_service.jobs.kinds import checking, comparing
from wholeword_service.schemas import Comparison, ComparisonRequest, Deletion, Job, ListQuery, Page, Rename
from wholeword_service.schemas.comparisons import CheckRequest
from wholeword_service.web.dependencies import CallerScope, Creating

router = APIRouter(prefix="/v1/comparisons", tags=["Comparisons"])
checks_router = APIRouter(prefix="/v1/checks", tags=["Comparisons"])


@checks_router.post("", status_code=202)
def create_check(scope: CallerScope, body: CheckRequest, creation: Creating) -> Job:
    """Hold new text against the figures that were recorded when a tokenizer was trained.

    The job succeeds even if the check fails. Its result is a comparison, whose `check.passed` says which.
    """
    job = checking.submit(scope, body, creation.idempotency(body.model_dump_json()))
    creation.locate("jobs", job.id)
    return job


@router.post("", status_code=202)
def create_comparison(scope: CallerScope, body: ComparisonRequest, creation: Creating) -> Job:
    """Measure any tokenizers on a corpus, or on terms alone. The finished job has a `comparison_id`."""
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
