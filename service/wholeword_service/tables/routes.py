"""These routes serve the statistics of tokenizers and comparisons."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from wholeword.sharing.lookup import Lookup
from wholeword_service.database.rows import ComparisonRow, TokenizerRow
from wholeword_service.schemas import (
    Entry,
    EntryQuery,
    EntrySearch,
    Merge,
    MergeQuery,
    MergeSearch,
    Report,
    TablePage,
    TermPage,
    TermQuery,
    TermSearch,
)
from wholeword_service.schemas.tables import AuditPage, AuditQuery, FindRequest
from wholeword_service.tables import queries
from wholeword_service.tokenizers.sharing import find_text
from wholeword_service.web.dependencies import CallerScope, existing
from wholeword_service.web.downloads import as_download, documented

TABLE_FILES = documented("text/csv", "text/plain")

router = APIRouter(prefix="/v1/tokenizers/{id}", tags=["Statistics"])


def table_response(request: Request, selection: queries.Selection[Any]) -> Response:
    asked = selection.query.format
    if asked == "json" and not request.headers.get("accept", "").startswith("text/csv"):
        return Response(selection.page().model_dump_json(), media_type="application/json")
    chunks, ending = (selection.txt(), "txt") if asked == "txt" else (selection.csv(), "csv")
    return StreamingResponse(chunks, **as_download(f"{selection.table.kind.name}.{ending}"))


def measurement_routes(table: type[TokenizerRow | ComparisonRow]) -> APIRouter:
    """Build the routes for a report and its terms, which trained tokenizers and comparisons both have."""
    routes = APIRouter(prefix=f"/v1/{table.__tablename__}/{{id}}", tags=["Statistics"])
    owner, kind = Depends(existing(table)), table.resource

    @routes.get("/report", name=f"get_{kind}_report", response_model=Report)
    def get_report(scope: CallerScope, owner_id: Annotated[str, owner]) -> Response:
        """Get the verdict and every figure behind it."""
        return Response(queries.report_json(scope, owner_id), media_type="application/json")

    @routes.get("/terms", name=f"list_{kind}_terms", response_model=TermPage, responses=TABLE_FILES)
    def list_terms(
        request: Request,
        scope: CallerScope,
        owner_id: Annotated[str, owner],
        query: Annotated[TermQuery, Query()],
    ) -> Response:
        """List how each tokenizer segments each term. `?source=mined&format=txt` gives a glossary to edit."""
        return table_response(request, queries.select_terms(scope, owner_id, query))

    @routes.post("/terms/search", name=f"search_{kind}_terms", response_model=TermPage, responses=TABLE_FILES)
    def search_terms(
        request: Request, scope: CallerScope, owner_id: Annotated[str, owner], body: TermSearch
    ) -> Response:
        return table_response(request, queries.select_terms(scope, owner_id, body))

    return routes


@router.get("/vocabulary", response_model=TablePage[Entry], responses=TABLE_FILES)
def list_entries(
    request: Request, scope: CallerScope, id: str, query: Annotated[EntryQuery, Query()]
) -> Response:
    """List every entry, with its use in the measured text and what the leak audit found."""
    return table_response(request, queries.select_entries(scope, id, query))


@router.post("/vocabulary/search", response_model=TablePage[Entry], responses=TABLE_FILES)
def search_entries(request: Request, scope: CallerScope, id: str, body: EntrySearch) -> Response:
    return table_response(request, queries.select_entries(scope, id, body))


@router.get("/audit", response_model=AuditPage, responses=TABLE_FILES)
def list_flagged_entries(
    request: Request, scope: CallerScope, id: str, query: Annotated[AuditQuery, Query()]
) -> Response:
    """List the entries that the leak audit flags, with the highest risk first, and say what was checked."""
    return table_response(request, queries.select_flagged(scope, id, query))


@router.post("/audit/find")
def find_in_vocabulary(scope: CallerScope, id: str, body: FindRequest) -> Lookup:
    """Show a text's tokens, flagged or not, and the other entries that hold any of it."""
    return find_text(scope, id, body.text)


@router.get("/merges", response_model=TablePage[Merge], responses=TABLE_FILES)
def list_merges(
    request: Request, scope: CallerScope, id: str, query: Annotated[MergeQuery, Query()]
) -> Response:
    """List the merges in order. Those that were learned here have their count and score."""
    return table_response(request, queries.select_merges(scope, id, query))


@router.post("/merges/search", response_model=TablePage[Merge], responses=TABLE_FILES)
def search_merges(request: Request, scope: CallerScope, id: str, body: MergeSearch) -> Response:
    return table_response(request, queries.select_merges(scope, id, body))
