"""These routes serve `/v1/corpora`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.concurrency import run_in_threadpool

from wholeword_service.corpora import queries
from wholeword_service.jobs.following.waiting import Wait, wait_until
from wholeword_service.schemas import Corpus, CorpusOptions, Deletion, ListQuery, Page, Rename
from wholeword_service.web.dependencies import CallerScope, Creating
from wholeword_service.web.openapi import FILES, upload_body
from wholeword_service.web.uploads import receive_upload

router = APIRouter(prefix="/v1/corpora", tags=["Corpora"])


@router.post("", status_code=201, openapi_extra=upload_body(CorpusOptions, file=FILES))
async def create_corpus(request: Request, scope: CallerScope, creation: Creating) -> Corpus:
    """Upload text: a raw body with `?filename=`, or multipart `file` parts. Options may be form fields too.

    The start of each file is checked at once; a worker reads the rest. A job may name the corpus meanwhile.
    """
    async with receive_upload(request, scope) as upload:
        options, idempotency = upload.options(CorpusOptions), creation.idempotency(upload.digest.digest())
        corpus = await run_in_threadpool(queries.create_corpus, scope, upload.sources(), options, idempotency)
    creation.locate("corpora", corpus.id)
    return corpus


@router.get("")
def list_corpora(scope: CallerScope, query: Annotated[ListQuery, Query()]) -> Page[Corpus]:
    return queries.list_corpora(scope, query)


@router.get("/{id}")
async def get_corpus(request: Request, scope: CallerScope, id: str, wait: Wait = 0) -> Corpus:
    return await wait_until(
        request, scope, id, queries.get_corpus, lambda corpus: corpus.status != "reading", wait
    )


@router.patch("/{id}")
def rename_corpus(scope: CallerScope, id: str, body: Rename) -> Corpus:
    return queries.rename_corpus(scope, id, body.name)


@router.delete("/{id}")
def delete_corpus(scope: CallerScope, id: str) -> Deletion:
    """Remove its text, shards and counts, and cancel the jobs that need it. The answer lists what remains."""
    return queries.delete_corpus(scope, id)
