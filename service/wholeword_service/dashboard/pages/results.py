"""Serve the pages of a tokenizer and of a comparison, except for their long tables."""

from fastapi import Request, Response

from wholeword_reports.views.columns import columns_of
from wholeword_reports.views.summary import GAINS_CONSIDERED, example_gains
from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import get_comparison
from wholeword_service.dashboard.pages.choices import FormChoices
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.settings import compare_settings
from wholeword_service.schemas import Comparison, TermQuery, Tokenizer
from wholeword_service.tables.queries import get_report, select_terms
from wholeword_service.tokenizers.queries import get_tokenizer, list_tokenizers
from wholeword_service.web.dependencies import CallerScope

router = page_router()


def _overview(request: Request, scope: Scope, owner: Tokenizer | Comparison) -> Response:
    gains = select_terms(
        scope, owner.id, TermQuery(change="better", sort="tokens_saved", limit=GAINS_CONSIDERED)
    )
    return page(
        request,
        "pages/overview",
        owner=owner,
        report=get_report(scope, owner.id),
        gains=example_gains(gains.page().data),
    )


@router.get("/tokenizers/{id}")
def tokenizer_page(request: Request, scope: CallerScope, id: str) -> Response:
    tokenizer = get_tokenizer(scope, id)
    if tokenizer.origin == "imported":
        return page(request, "pages/imported", owner=tokenizer)
    return _overview(request, scope, tokenizer)


@router.get("/tokenizers/{id}/files")
def files_page(request: Request, scope: CallerScope, id: str) -> Response:
    return page(request, "pages/files", owner=get_tokenizer(scope, id))


@router.get("/comparisons/{id}")
def comparison_page(request: Request, scope: CallerScope, id: str) -> Response:
    return _overview(request, scope, get_comparison(scope, id))


@router.get("/comparisons/{id}/differences")
def differences_page(request: Request, scope: CallerScope, id: str) -> Response:
    comparison, report, choices = get_comparison(scope, id), get_report(scope, id), FormChoices(scope)
    specs = {tokenizer.id: tokenizer.spec for tokenizer in list_tokenizers(scope).data}
    compared = [
        (report.tokenizers[column.index], specs.get(comparison.contenders[column.index].tokenizer_id))
        for column in columns_of(report)
    ]
    settings = compare_settings(
        compared, {it.id: it.name for it in [*choices.corpora, *choices.glossaries, *choices.tokenizers]}
    )
    return page(request, "pages/differences", owner=comparison, report=report, settings=settings)
