"""Serve the tables of terms, entries and merges.

Each table has a page, whose sort order and filters are in its URL, and a `search` route that returns only the
rows. Search text is sent only in the body of a request to that route.
"""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response

from wholeword.formats.encoding.pieces import entry_bytes, show_bytes
from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import get_comparison
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.schemas import (
    Comparison,
    EntryQuery,
    EntrySearch,
    MergeQuery,
    MergeSearch,
    TermQuery,
    TermSearch,
    Tokenizer,
)
from wholeword_service.tables.queries import get_report, select_entries, select_merges, select_terms
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.tokenizers.storing import open_tokenizer
from wholeword_service.web.dependencies import CallerScope

router = page_router()


def _terms(scope: Scope, owner: Tokenizer | Comparison, query: TermQuery) -> dict[str, Any]:
    rows = select_terms(scope, owner.id, query).page()
    return {"owner": owner, "query": query, "rows": rows, "report": get_report(scope, owner.id)}


def _add_term_routes(collection: str, find: Callable[[Scope, str], Tokenizer | Comparison]) -> None:
    @router.get(f"/{collection}/{{id}}/terms")
    def terms_page(
        request: Request, scope: CallerScope, id: str, query: Annotated[TermQuery, Query()]
    ) -> Response:
        owner = find(scope, id)
        if "sort" not in request.query_params:
            query.sort = "tokens_saved" if len(owner.contenders) > 1 else "occurrences"
        return page(request, "pages/terms", **_terms(scope, owner, query))

    @router.post(f"/{collection}/{{id}}/terms/search")
    def term_rows(request: Request, scope: CallerScope, id: str, query: TermSearch) -> Response:
        return page(request, "fragments/terms", **_terms(scope, find(scope, id), query))


_add_term_routes("tokenizers", get_tokenizer)
_add_term_routes("comparisons", get_comparison)


def _entries(scope: Scope, tokenizer_id: str, query: EntryQuery) -> dict[str, Any]:
    rows = select_entries(scope, tokenizer_id, query).page()
    return {"owner": get_tokenizer(scope, tokenizer_id), "query": query, "rows": rows}


@router.get("/tokenizers/{id}/vocabulary")
def vocabulary_page(
    request: Request, scope: CallerScope, id: str, query: Annotated[EntryQuery, Query()]
) -> Response:
    if "sort" not in request.query_params and get_tokenizer(scope, id).origin == "trained":
        query.sort = "occurrences"
    return page(request, "pages/vocabulary", **_entries(scope, id, query))


@router.get("/tokenizers/{id}/audit")
def audit_page(
    request: Request, scope: CallerScope, id: str, query: Annotated[EntryQuery, Query()]
) -> Response:
    query.flagged = True
    return page(request, "pages/audit", **_entries(scope, id, query), audit=get_report(scope, id).audit)


@router.post("/tokenizers/{id}/vocabulary/search")
def entry_rows(request: Request, scope: CallerScope, id: str, query: EntrySearch) -> Response:
    return page(request, "fragments/vocabulary", **_entries(scope, id, query))


def _merges(scope: Scope, tokenizer_id: str, query: MergeQuery) -> dict[str, Any]:
    rows = select_merges(scope, tokenizer_id, query).page()
    layout = open_tokenizer(scope, tokenizer_id).layout
    return {
        "owner": get_tokenizer(scope, tokenizer_id),
        "query": query,
        "rows": rows,
        "spell": lambda entry: show_bytes(entry_bytes(layout, entry)),
    }


@router.get("/tokenizers/{id}/merges")
def merges_page(
    request: Request, scope: CallerScope, id: str, query: Annotated[MergeQuery, Query()]
) -> Response:
    return page(request, "pages/merges", **_merges(scope, id, query))


@router.post("/tokenizers/{id}/merges/search")
def merge_rows(request: Request, scope: CallerScope, id: str, query: MergeSearch) -> Response:
    return page(request, "fragments/merges", **_merges(scope, id, query))
