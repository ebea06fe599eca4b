"""These routes serve `/v1/glossaries`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from wholeword_service.glossaries import queries
from wholeword_service.schemas import (
    Deletion,
    Glossary,
    GlossaryOptions,
    GlossaryTerm,
    ListQuery,
    Page,
    Rename,
    TablePage,
    TableQuery,
)
from wholeword_service.tables.queries import select_glossary
from wholeword_service.tables.routes import TABLE_FILES, table_response
from wholeword_service.web.dependencies import CallerScope, Creating
from wholeword_service.web.openapi import FILE, upload_body
from wholeword_service.web.uploads import SizeLimit, receive_upload

router = APIRouter(prefix="/v1/glossaries", tags=["Glossaries"])


@router.post("", status_code=201, openapi_extra=upload_body(GlossaryOptions, file=FILE))
async def create_glossary(request: Request, scope: CallerScope, creation: Creating) -> Glossary:
    """Upload a term list: a raw body with `?filename=`, or a multipart `file`."""
    limit = SizeLimit.of(scope, "max_glossary_bytes", "The glossary is too large")
    async with receive_upload(request, scope, limit=limit) as upload:
        options, idempotency = upload.options(GlossaryOptions), creation.idempotency(upload.digest.digest())
        source = upload.only_source()
        glossary = await run_in_threadpool(queries.create_glossary, scope, source, options, idempotency)
    creation.locate("glossaries", glossary.id)
    return glossary


@router.get("")
def list_glossaries(scope: CallerScope, query: Annotated[ListQuery, Query()]) -> Page[Glossary]:
    return queries.list_glossaries(scope, query)


@router.get("/{id}")
def get_glossary(scope: CallerScope, id: str) -> Glossary:
    return queries.get_glossary(scope, id)


@router.patch("/{id}")
def rename_glossary(scope: CallerScope, id: str, body: Rename) -> Glossary:
    return queries.rename_glossary(scope, id, body.name)


@router.delete("/{id}")
def delete_glossary(scope: CallerScope, id: str) -> Deletion:
    return queries.delete_glossary(scope, id)


@router.get("/{id}/terms", response_model=TablePage[GlossaryTerm], responses=TABLE_FILES)
def list_glossary_terms(
    request: Request, scope: CallerScope, id: str, query: Annotated[TableQuery, Query()]
) -> Response:
    """List the terms as they were read."""
    return table_response(request, select_glossary(scope, id, query))
