"""These routes serve `/v1/jobs`."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.sse import format_sse_event
from starlette.concurrency import run_in_threadpool

from wholeword.spec import Spec
from wholeword_service.backend import Scope
from wholeword_service.errors import BadRequestError, NotFoundError
from wholeword_service.jobs import queries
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
from wholeword_service.web.waiting import Wait, is_stopping, pause, wait_until

EVENT_STREAM = "text/event-stream"
_KEEP_ALIVE_SECONDS = 10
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
    return await wait_until(request, lambda: queries.get_job(scope, id), lambda job: job.is_finished, wait)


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
    stream = _stream_events(request, scope, id, max(after, last_event_id))
    return StreamingResponse(stream, media_type=EVENT_STREAM, headers={"X-Accel-Buffering": "no"})


def _fetch_job_and_events(scope: Scope, job_id: str, after: int) -> tuple[Job, Page[JobEvent]]:
    # The job is read first. If it has finished, the events that are read after it are complete.
    return queries.get_job(scope, job_id), queries.list_events(scope, job_id, after, MAX_PAGE_SIZE)


async def _stream_events(request: Request, scope: Scope, job_id: str, after: int) -> AsyncIterator[bytes]:
    started = last_sent = time.monotonic()
    shown = None
    while not is_stopping(request):
        try:
            job, events = await run_in_threadpool(_fetch_job_and_events, scope, job_id, after)
        except NotFoundError:
            return
        for event in events.data:
            yield format_sse_event(data_str=event.model_dump_json(), event="log", id=str(after := event.id))
        if events.has_more:
            continue
        if job != shown or time.monotonic() - last_sent > _KEEP_ALIVE_SECONDS:
            yield format_sse_event(data_str=job.model_dump_json(), event="job")
            shown, last_sent = job, time.monotonic()
        if job.is_finished:
            return
        await pause(started)
