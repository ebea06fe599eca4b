"""Serve the tables of terms, entries and merges.

Each table has a page, whose sort order and filters are in its URL, and a `search` route that returns only the
rows. Search text is sent only in the body of a request to that route.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from fastapi import Query, Request, Response

from wholeword.evaluation.privacy.risk import FLAG_LABELS, describe_audit, risk_of
from wholeword.formats.encoding.pieces import entry_bytes, show_bytes
from wholeword.sharing.entries import can_exclude
from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import get_comparison
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.schemas import (
    Comparison,
    EntryQuery,
    EntrySearch,
    MergeQuery,
    MergeSearch,
    TableQuery,
    TermQuery,
    TermSearch,
    Tokenizer,
)
from wholeword_service.schemas.tables import FindRequest
from wholeword_service.tables.queries import (
    get_audit,
    get_report,
    select_entries,
    select_merges,
    select_terms,
)
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.tokenizers.sharing import find_text
from wholeword_service.tokenizers.storing import open_tokenizer
from wholeword_service.web.dependencies import CallerScope

Shown = TypeVar("Shown", bound=TableQuery)

router = page_router()


def _shown(query: Shown, *filters: str) -> Shown:
    """Drop the parts of an address that the page has no control for, since the user would not see them."""
    return type(query)(**query.model_dump(include={"sort", "order", "offset", *filters}))


def _terms(scope: Scope, owner: Tokenizer | Comparison, query: TermQuery) -> dict[str, Any]:
    rows = select_terms(scope, owner.id, query).page()
    return {"owner": owner, "query": query, "rows": rows, "report": get_report(scope, owner.id)}


def _add_term_routes(collection: str, find: Callable[[Scope, str], Tokenizer | Comparison]) -> None:
    @router.get(f"/{collection}/{{id}}/terms")
    def terms_page(
        request: Request, scope: CallerScope, id: str, query: Annotated[TermQuery, Query()]
    ) -> Response:
        owner, query = find(scope, id), _shown(query, "change", "source", "unseen", "category", "language")
        if "sort" not in request.query_params:
            query.sort = "tokens_saved" if len(owner.contenders) > 1 else "occurrences"
        return page(request, "pages/results/terms", **_terms(scope, owner, query))

    @router.post(f"/{collection}/{{id}}/terms/search")
    def term_rows(request: Request, scope: CallerScope, id: str, query: TermSearch) -> Response:
        return page(request, "fragments/terms", **_terms(scope, find(scope, id), query))


_add_term_routes("tokenizers", get_tokenizer)
_add_term_routes("comparisons", get_comparison)


def _entry_context(scope: Scope, tokenizer_id: str) -> dict[str, Any]:
    """Return what every table of entries needs."""
    owner = get_tokenizer(scope, tokenizer_id)
    can_tick = can_exclude if owner.origin == "trained" else None
    return {"owner": owner, "can_tick": can_tick, "flag_labels": FLAG_LABELS, "risk_of": risk_of}


def _entries(scope: Scope, tokenizer_id: str, query: EntryQuery) -> dict[str, Any]:
    rows = select_entries(scope, tokenizer_id, query).page()
    audit = get_audit(scope, tokenizer_id)
    return {**_entry_context(scope, tokenizer_id), "query": query, "rows": rows, "audit": audit}


@router.get("/tokenizers/{id}/vocabulary")
def vocabulary_page(
    request: Request, scope: CallerScope, id: str, query: Annotated[EntryQuery, Query()]
) -> Response:
    query = _shown(query, "kind")
    if "sort" not in request.query_params and get_tokenizer(scope, id).origin == "trained":
        query.sort = "occurrences"
    return page(request, "pages/results/vocabulary", **_entries(scope, id, query))


@router.get("/tokenizers/{id}/audit")
def audit_page(
    request: Request, scope: CallerScope, id: str, query: Annotated[EntryQuery, Query()]
) -> Response:
    query = _shown(query, "flag")
    query.flagged = True
    if "sort" not in request.query_params:
        query.sort = "risk"
    context = _entries(scope, id, query)
    checked = [(flag, label) for flag, label in FLAG_LABELS.items() if flag in context["audit"].checked]
    return page(
        request, "pages/results/audit", **context, checked=checked, summary=describe_audit(context["audit"])
    )


@router.post("/tokenizers/{id}/audit/find")
def lookup_rows(request: Request, scope: CallerScope, id: str, body: FindRequest) -> Response:
    return page(
        request, "fragments/lookup", **_entry_context(scope, id), found=find_text(scope, id, body.text)
    )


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
    return page(request, "pages/results/merges", **_merges(scope, id, _shown(query)))


@router.post("/tokenizers/{id}/merges/search")
def merge_rows(request: Request, scope: CallerScope, id: str, query: MergeSearch) -> Response:
    return page(request, "fragments/merges", **_merges(scope, id, query))
