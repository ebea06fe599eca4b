"""These routes serve `/v1/jobs`."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from wholeword.spec import Spec
from wholeword_service.errors import BadRequestError
from wholeword_service.jobs import queries
from wholeword_service.jobs.following.streaming import stream_events
from wholeword_service.jobs.following.waiting import Wait, wait_until
from wholeword_service.jobs.kinds import training
from wholeword_service.schemas import (
    Deletion,
    Job,
    JobEvent,
    JobQuery,
    Page,
    Rename,
    TrainingRequest,
)
from wholeword_service.schemas.common import MAX_PAGE_SIZE
from wholeword_service.schemas.corpora import TrainingOptions
from wholeword_service.web.dependencies import CallerScope, Creating
from wholeword_service.web.downloads import documented
from wholeword_service.web.openapi import FILE, FILES, upload_body
from wholeword_service.web.uploads import Upload, has_files, parse_json, receive_upload

EVENT_STREAM = "text/event-stream"
_ACCEPTED_BODIES = "Send a JSON spec; or text, as a multipart `file` or as a raw body with `?filename=`."
_SPEC_PART = {
    "type": "string",
    "description": "The spec, as JSON.",
    "examples": ['{"algorithm": "wordpiece"}'],
}

router = APIRouter(prefix="/v1/jobs", tags=["Jobs"])


@router.post(
    "",
    status_code=202,
    openapi_extra=upload_body(TrainingOptions, TrainingRequest, file=FILES, terms=FILE, spec=_SPEC_PART),
)
async def create_job(request: Request, scope: CallerScope, creation: Creating) -> Job:
    """Train a tokenizer: send a JSON spec, or multipart `file` parts with optional `terms` and `spec`.

    The query's options say how the files are read, as for a corpus.
    """
    if has_files(request):
        async with receive_upload(request, scope, ("file", "terms")) as upload:
            spec = _take_spec(upload)
            terms = upload.only_source("terms") if "terms" in upload.files else None
            options, sources = upload.options(TrainingOptions), upload.sources()
            idempotency = creation.idempotency(upload.digest.digest())
            job = await run_in_threadpool(
                training.submit_files, scope, sources, terms, spec, options, idempotency
            )
    else:
        spec = parse_json(TrainingRequest, await request.body(), _ACCEPTED_BODIES)
        if request.query_params:
            raise BadRequestError(
                f"`{next(iter(request.query_params))[:50]}` in the query does not go with a JSON spec.",
                "Put the spec's fields in the JSON. Reading options go with the upload of the corpus.",
            )
        idempotency = creation.idempotency(spec.model_dump_json())
        job = await run_in_threadpool(training.submit, scope, spec, idempotency)
    creation.locate("jobs", job.id)
    return job


def _take_spec(upload: Upload) -> TrainingRequest:
    if stray := sorted(upload.fields.keys() & Spec.model_fields.keys()):
        raise BadRequestError(
            f"`{stray[0]}` is a field of the spec, not of the upload.",
            f"Send it as JSON in the `spec` part: -F 'spec={{\"{stray[0]}\": ...}}'.",
        )
    return parse_json(TrainingRequest, upload.fields.pop("spec", "") or "{}")


@router.get("")
def list_jobs(scope: CallerScope, query: Annotated[JobQuery, Query()]) -> Page[Job]:
    return queries.list_jobs(scope, query)


@router.get("/{id}")
async def get_job(request: Request, scope: CallerScope, id: str, wait: Wait = 0) -> Job:
    return await wait_until(request, scope, id, queries.get_job, lambda job: job.is_finished, wait)


@router.patch("/{id}")
def rename_job(scope: CallerScope, id: str, body: Rename) -> Job:
    return queries.rename_job(scope, id, body.name)


@router.delete("/{id}")
def delete_job(scope: CallerScope, id: str) -> Deletion:
    """Delete the job, and cancel it if it is unfinished. What it made is kept."""
    return queries.delete_job(scope, id)


@router.post("/{id}/cancel")
def cancel_job(scope: CallerScope, id: str) -> Job:
    """Cancel the job. This takes effect at once: a job that answers `cancelled` stores nothing afterwards."""
    return queries.cancel_job(scope, id)


@router.post("/{id}/retry", status_code=202)
def retry_job(scope: CallerScope, id: str, creation: Creating) -> Job:
    """Run a failed or cancelled job again, under the same id."""
    creation.locate("jobs", (job := queries.retry_job(scope, id, creation.idempotency(""))).id)
    return job


@router.get("/{id}/events", response_model=Page[JobEvent], responses=documented(EVENT_STREAM))
def list_events(
    request: Request,
    scope: CallerScope,
    id: str,
    after: Annotated[int, Query(ge=0, le=2**32, description="The `id` of the last event seen.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = 100,
    last_event_id: Annotated[int, Header(ge=0, le=2**32, include_in_schema=False)] = 0,
) -> Page[JobEvent] | Response:
    """List the job's events, the oldest first.

    With `Accept: text/event-stream`, the answer is a stream that ends with the job. Its `log` events carry a
    JobEvent, and its `job` events carry the Job whenever that has changed.
    """
    page = queries.list_events(scope, id, after, limit)
    if EVENT_STREAM not in request.headers.get("accept", ""):
        return page
    stream = stream_events(request.app.state.watcher, scope, id, max(after, last_event_id))
    return StreamingResponse(stream, media_type=EVENT_STREAM, headers={"X-Accel-Buffering": "no"})
