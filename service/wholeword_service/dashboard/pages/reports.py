"""These API routes send the self-contained HTML report."""

from fastapi import APIRouter, Response

from wholeword.evaluation.report import TermRow
from wholeword_reports.html_report import MAX_TERMS, render_report
from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import get_comparison
from wholeword_service.schemas import TermQuery
from wholeword_service.tables.queries import get_report, select_terms
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.web.dependencies import CallerScope
from wholeword_service.web.downloads import as_download, documented

_HTML = "text/html"
_CANDIDATE_QUERIES = (
    TermQuery(change="worse", sort="tokens_saved", order="asc"),
    TermQuery(change="better", sort="tokens_saved"),
    TermQuery(sort="occurrences"),
)

router = APIRouter(prefix="/v1", tags=["Statistics"], default_response_class=Response)


@router.get("/tokenizers/{id}/report.html", responses=documented(_HTML))
def get_tokenizer_html_report(scope: CallerScope, id: str) -> Response:
    """Download the report as one HTML file that needs no network, to send to a colleague."""
    owner = get_tokenizer(scope, id)
    terms, total = _candidate_terms(scope, owner.id)
    report = get_report(scope, owner.id)
    html = render_report(
        report, terms, name=owner.name, spec=owner.spec, checks=owner.checks, total_terms=total
    )
    return _download(owner.name, html)


@router.get("/comparisons/{id}/report.html", responses=documented(_HTML))
def get_comparison_html_report(scope: CallerScope, id: str) -> Response:
    """Download the comparison as one HTML file that needs no network."""
    owner = get_comparison(scope, id)
    terms, total = _candidate_terms(scope, owner.id)
    return _download(
        owner.name, render_report(get_report(scope, owner.id), terms, name=owner.name, total_terms=total)
    )


def _candidate_terms(scope: Scope, owner_id: str) -> tuple[list[TermRow], int]:
    """Return the terms that the report might show, and the total number of terms. The rest are not parsed."""
    selections = [select_terms(scope, owner_id, query) for query in _CANDIDATE_QUERIES]
    positions = sorted({index for each in selections for index in each.positions[:MAX_TERMS].tolist()})
    everything = selections[-1]
    return [TermRow.model_validate(everything.table.row(index)) for index in positions], len(
        everything.positions
    )


def _download(name: str, html: str) -> Response:
    return Response(html, media_type=_HTML, headers=as_download(f"{name}-report.html")["headers"])
