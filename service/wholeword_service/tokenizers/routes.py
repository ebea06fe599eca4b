"""These routes serve `/v1/tokenizers`. The routes for their statistics are in `tables.routes`."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from wholeword.errors import LimitError
from wholeword.formats.imports.load import MAX_TOKENIZER_BYTES
from wholeword.limits import describe_size
from wholeword_service.schemas import (
    Decoded,
    DecodeRequest,
    Deletion,
    Encoded,
    EncodeRequest,
    ExplainRequest,
    Explanation,
    ImportOptions,
    ImportRequest,
    Job,
    ListQuery,
    Page,
    Rename,
    Tokenizer,
)
from wholeword_service.schemas.tables import ExcludeRequest
from wholeword_service.tokenizers import encoding, excluding, queries, sharing
from wholeword_service.web.dependencies import CallerScope, Creating
from wholeword_service.web.downloads import OTHER_MEDIA_TYPE, as_download, documented
from wholeword_service.web.openapi import FILES, upload_body
from wholeword_service.web.uploads import SizeLimit, has_files, parse_json, receive_upload

_ACCEPTED_BODIES = 'Send {"repository": NAME}; or files, as multipart `file` parts or raw with `?filename=`.'

router = APIRouter(prefix="/v1/tokenizers", tags=["Tokenizers"])


@router.post("", status_code=201, openapi_extra=upload_body(ImportOptions, ImportRequest, file=FILES))
async def import_tokenizer(request: Request, scope: CallerScope, creation: Creating) -> Tokenizer:
    """Import a tokenizer.

    Send JSON with a Hugging Face `repository`, or send the tokenizer's files, either as multipart `file`
    parts or as a raw body with `?filename=`.
    """
    if has_files(request):
        too_large = f"The tokenizer is larger than the limit of {describe_size(MAX_TOKENIZER_BYTES)}."
        limit = SizeLimit(
            MAX_TOKENIZER_BYTES, LimitError(too_large, "Send only its own files, not a model's.")
        )
        async with receive_upload(request, scope, limit=limit) as upload:
            options, idempotency = upload.options(ImportOptions), creation.idempotency(upload.digest.digest())
            if options.repository and not upload.files:
                body = ImportRequest(repository=options.repository, name=options.name)
                tokenizer = await run_in_threadpool(queries.import_repository, scope, body)
            else:
                tokenizer = await run_in_threadpool(
                    queries.import_files, scope, upload.sources(), options, idempotency
                )
    else:
        body = parse_json(ImportRequest, await request.body(), _ACCEPTED_BODIES)
        tokenizer = await run_in_threadpool(queries.import_repository, scope, body)
    creation.locate("tokenizers", tokenizer.id)
    return tokenizer


@router.get("")
def list_tokenizers(scope: CallerScope, query: Annotated[ListQuery, Query()]) -> Page[Tokenizer]:
    """List trained and imported tokenizers, and the baselines that jobs have fetched."""
    return queries.list_tokenizers(scope, query)


@router.get("/{id}")
def get_tokenizer(scope: CallerScope, id: str) -> Tokenizer:
    return queries.get_tokenizer(scope, id)


@router.patch("/{id}")
def rename_tokenizer(scope: CallerScope, id: str, body: Rename) -> Tokenizer:
    return queries.rename_tokenizer(scope, id, body.name)


@router.delete("/{id}")
def delete_tokenizer(scope: CallerScope, id: str) -> Deletion:
    return queries.delete_tokenizer(scope, id)


@router.get(
    "/{id}/files/{name}",
    response_class=Response,
    responses=documented("application/json", "text/plain", OTHER_MEDIA_TYPE),
)
def get_file(scope: CallerScope, id: str, name: str) -> Response:
    """Download one of the tokenizer's `files`, such as `tokenizer.json`."""
    return Response(queries.read_file(scope, id, name), **as_download(name))


@router.get("/{id}/download", response_class=Response, responses=documented("application/zip"))
def download_tokenizer(scope: CallerScope, id: str, clean: bool = False) -> Response:
    """Download all the files as a zip. `AutoTokenizer.from_pretrained` loads the unpacked folder.

    With `clean`, it is the copy to publish: the tokenizer, its card and a report of figures, with no term,
    sample or file name.
    """
    if clean:
        # The tokenizer's name is by default that of the corpus's file.
        return Response(sharing.zip_clean_copy(scope, id), **as_download("tokenizer.zip"))
    name = queries.get_tokenizer(scope, id).name
    return Response(queries.zipped(queries.read_files(scope, id)), **as_download(f"{name}.zip"))


@router.post("/{id}/exclude", status_code=202)
def train_without_entries(scope: CallerScope, id: str, body: ExcludeRequest, creation: Creating) -> Job:
    """Train again without some entries. Their text is added to the spec's `exclude`, as a new glossary."""
    job = excluding.train_without(scope, id, body, creation.idempotency(body.model_dump_json()))
    creation.locate("jobs", job.id)
    return job


@router.post("/{id}/encode", response_model=Encoded)
def encode(scope: CallerScope, id: str, body: EncodeRequest) -> Response:
    """Tokenize a text. Large texts take turns, and one that has waited for a minute gets 429."""
    tokens = encoding.encode(scope, id, body)
    if len(tokens.ids) > encoding.TOKENS_PER_CHUNK:
        return StreamingResponse(tokens.json_chunks(), media_type="application/json")
    return Response(b"".join(tokens.json_chunks()), media_type="application/json")


@router.post("/{id}/decode")
def decode(scope: CallerScope, id: str, body: DecodeRequest) -> Decoded:
    return queries.decode(scope, id, body)


@router.post("/{id}/explain")
def explain(scope: CallerScope, id: str, body: ExplainRequest) -> Explanation:
    """Show the steps that segment one word. Give it with its leading space, as it stands in a sentence."""
    return queries.explain_word(scope, id, body.word)
