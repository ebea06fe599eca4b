"""Serve `/v1/dry-runs`, which reads files while the caller waits and stores nothing."""

from collections.abc import Sequence

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from wholeword.corpus.previews import DryRun
from wholeword.corpus.summary import FileSummary
from wholeword.inputs.opener import UNUSED_TERM_OPTIONS
from wholeword.limits import Limits
from wholeword.reading.glossaries import read_beside_corpus
from wholeword.reading.options import ReadOptions
from wholeword.reading.previewing import Sampler, preview_glossary
from wholeword.reading.read import read_corpus
from wholeword.reading.source import Source
from wholeword_service.schemas.corpora import TrainingOptions
from wholeword_service.web.dependencies import CallerScope
from wholeword_service.web.openapi import FILE, FILES, upload_body
from wholeword_service.web.uploads import receive_upload

READING_SECONDS = 10

router = APIRouter(prefix="/v1/dry-runs", tags=["Corpora"])


@router.post("", openapi_extra=upload_body(TrainingOptions, file=FILES, terms=FILE))
async def dry_run(request: Request, scope: CallerScope) -> DryRun:
    """Show what a job would read from `file` parts and optional `terms`, with samples and the first terms.

    The text is read for ten seconds at most. If that is not enough, `complete` is false.
    """
    async with receive_upload(request, scope, ("file", "terms")) as upload:
        terms = upload.only_source("terms") if "terms" in upload.files else None
        options = upload.options(TrainingOptions)
        return await run_in_threadpool(_read, upload.sources(), terms, options, scope.backend.limits)


def _read(
    sources: Sequence[Source], terms: Source | None, options: TrainingOptions, limits: Limits
) -> DryRun:
    found = DryRun(corpora=[], glossaries=[], warnings=[])
    if terms:
        files: list[FileSummary] = []
        glossary = read_beside_corpus(
            terms, limits, options.term_encoding, options.term_field, watch=files.append
        )
        found.glossaries.append(preview_glossary(terms.name, glossary, files))
        found.warnings += glossary.warnings
    elif options.term_field or options.term_encoding:
        found.warnings.append(UNUSED_TERM_OPTIONS)
    reading = ReadOptions(**{name: getattr(options, name) for name in ReadOptions.model_fields})
    sampler = Sampler(READING_SECONDS)
    summary = read_corpus(sources, reading, limits, lambda index, shard: None, watch=sampler.watch)
    found.corpora.append(sampler.preview(options.name or sources[0].name, summary))
    found.warnings += summary.warnings
    return found
