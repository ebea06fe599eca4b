"""Serve the lists of a workspace's resources, and the pages of its corpora, glossaries and jobs."""

from contextlib import suppress
from typing import Annotated

from fastapi import Query, Request, Response
from starlette.routing import NoMatchFound

from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import list_comparisons
from wholeword_service.corpora.queries import get_corpus, list_corpora
from wholeword_service.dashboard.pages.compiling import compiling_notices
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.errors import NotFoundError
from wholeword_service.glossaries.queries import get_glossary, list_glossaries
from wholeword_service.jobs.queries import get_job, list_events, list_jobs
from wholeword_service.resources.deleting import find_dependents
from wholeword_service.resources.names import names_of
from wholeword_service.schemas import Job, JobQuery, ListQuery, TableQuery
from wholeword_service.schemas.common import MAX_PAGE_SIZE
from wholeword_service.tables.queries import get_report, select_glossary
from wholeword_service.tokenizers.queries import list_tokenizers
from wholeword_service.web.dependencies import CallerScope


class _PageQuery(ListQuery, extra="ignore"):
    """Unknown parameters are ignored, since mail and chat programs add their own to a link."""


class _JobsPageQuery(JobQuery, extra="ignore"):
    pass


Listing = Annotated[_PageQuery, Query()]

_JOBS_ON_HOME_PAGE = 5
_GLOSSARY_TERMS = 200

router = page_router()


@router.get("/")
def home_page(request: Request, scope: CallerScope, query: Listing) -> Response:
    tokenizers, reports = list_tokenizers(scope, query), {}
    for tokenizer in tokenizers.data:
        with suppress(NotFoundError):
            reports[tokenizer.id] = get_report(scope, tokenizer.id) if tokenizer.job_id else None
    jobs = _jobs_to_watch(scope)
    template = "pages/lists/tokenizers" if tokenizers.data or jobs or query.after else "pages/lists/welcome"
    return page(
        request,
        template,
        tokenizers=tokenizers,
        reports=reports,
        jobs=jobs,
        compiling=compiling_notices(scope),
    )


def _jobs_to_watch(scope: Scope) -> list[Job]:
    """Return the latest unfinished jobs, and the newest job if it failed."""
    recent = list_jobs(scope).data
    watched = [job for job in recent if not job.is_finished or (job is recent[0] and job.status == "failed")]
    return watched[:_JOBS_ON_HOME_PAGE]


@router.get("/comparisons")
def comparisons_page(request: Request, scope: CallerScope, query: Listing) -> Response:
    return page(request, "pages/lists/comparisons", comparisons=list_comparisons(scope, query))


@router.get("/corpora")
def corpora_page(request: Request, scope: CallerScope, query: Listing) -> Response:
    return page(
        request, "pages/lists/corpora", corpora=list_corpora(scope, query), compiling=compiling_notices(scope)
    )


@router.get("/corpora/{id}")
def corpus_page(request: Request, scope: CallerScope, id: str) -> Response:
    return page(request, "pages/corpus", corpus=get_corpus(scope, id), compiling=compiling_notices(scope))


@router.get("/corpora/{id}/summary")
def corpus_summary(request: Request, scope: CallerScope, id: str) -> Response:
    return page(request, "fragments/corpus", corpus=get_corpus(scope, id), compiling=compiling_notices(scope))


@router.get("/glossaries")
def glossaries_page(request: Request, scope: CallerScope, query: Listing) -> Response:
    return page(request, "pages/lists/glossaries", glossaries=list_glossaries(scope, query))


@router.get("/glossaries/{id}")
def glossary_page(request: Request, scope: CallerScope, id: str) -> Response:
    terms = select_glossary(scope, id, TableQuery(limit=_GLOSSARY_TERMS)).page()
    return page(request, "pages/glossary", glossary=get_glossary(scope, id), terms=terms)


@router.get("/glossaries/{id}/summary")
def glossary_summary(request: Request, scope: CallerScope, id: str) -> Response:
    terms = select_glossary(scope, id, TableQuery(limit=8)).page()
    return page(request, "fragments/glossary", glossary=get_glossary(scope, id), terms=terms)


@router.get("/jobs")
def jobs_page(request: Request, scope: CallerScope, query: Annotated[_JobsPageQuery, Query()]) -> Response:
    return page(request, "pages/lists/jobs", jobs=list_jobs(scope, query), compiling=compiling_notices(scope))


@router.get("/jobs/{id}")
def job_page(request: Request, scope: CallerScope, id: str) -> Response:
    job, events = get_job(scope, id), list_events(scope, id, limit=MAX_PAGE_SIZE).data
    with scope.reading() as session:
        has_result = bool(job.result_id and names_of(session, scope, [job.result_id]))
    return page(
        request,
        "pages/job",
        job=job,
        events=events,
        has_result=has_result,
        form_url=_form_url(request, job),
        compiling=compiling_notices(scope),
    )


def _form_url(request: Request, job: Job) -> str | None:
    """Return the URL of a form with the job's settings. A kind's form, if it has one, is `KIND_page`."""
    try:
        return f"{request.app.url_path_for(f'{job.kind}_page')}?job={job.id}"
    except NoMatchFound:
        return None


@router.get("/dependents/{id}")
def dependents_list(request: Request, scope: CallerScope, id: str) -> Response:
    with scope.reading() as session:
        return page(request, "fragments/dependents", dependents=find_dependents(session, scope, id))
