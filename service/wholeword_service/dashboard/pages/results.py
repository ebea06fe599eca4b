"""Serve the pages of a tokenizer and of a comparison, except for their long tables."""

from fastapi import Request, Response

from wholeword_reports.views.check import HEADINGS, check_rows
from wholeword_reports.views.columns import columns_of
from wholeword_reports.views.summary import GAINS_CONSIDERED, example_gains
from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import get_comparison
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.settings import compare_settings
from wholeword_service.resources.names import names_of
from wholeword_service.schemas import Comparison, TermQuery, Tokenizer
from wholeword_service.tables.queries import get_report, select_terms
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.tokenizers.settings import compared_settings
from wholeword_service.web.dependencies import CallerScope

router = page_router()


def _overview(request: Request, scope: Scope, owner: Tokenizer | Comparison) -> Response:
    largest = TermQuery(change="better", sort="tokens_saved", limit=GAINS_CONSIDERED)
    seen, unseen = (
        select_terms(scope, owner.id, largest.model_copy(update={"unseen": each})).page().data
        for each in (False, True)
    )
    report = get_report(scope, owner.id)
    return page(
        request, "pages/results/overview", owner=owner, report=report, gains=example_gains(seen + unseen)
    )


@router.get("/tokenizers/{id}")
def tokenizer_page(request: Request, scope: CallerScope, id: str) -> Response:
    tokenizer = get_tokenizer(scope, id)
    if tokenizer.origin == "imported":
        return page(request, "pages/results/imported", owner=tokenizer)
    return _overview(request, scope, tokenizer)


@router.get("/tokenizers/{id}/files")
def files_page(request: Request, scope: CallerScope, id: str) -> Response:
    return page(request, "pages/results/files", owner=get_tokenizer(scope, id))


@router.get("/comparisons/{id}")
def comparison_page(request: Request, scope: CallerScope, id: str) -> Response:
    comparison = get_comparison(scope, id)
    if check := comparison.check:
        return page(
            request, "pages/results/check_result", owner=comparison, headings=HEADINGS, rows=check_rows(check)
        )
    return _overview(request, scope, comparison)


@router.get("/comparisons/{id}/differences")
def differences_page(request: Request, scope: CallerScope, id: str) -> Response:
    comparison, report = get_comparison(scope, id), get_report(scope, id)
    settings = compared_settings(scope, id)
    compared = [settings[column.index] for column in columns_of(report)]
    recorded = {key: name for each in compared for key, name in each.names.items()}
    with scope.reading() as session:
        names = {key: f"{name} (deleted)" for key, name in recorded.items()} | names_of(
            session, scope, recorded
        )
    sizes = [{"entries": column.vocab_size} for column in columns_of(report)]
    groups = {
        "In the file": compare_settings([a | b.file for a, b in zip(sizes, compared, strict=True)], names),
        "In training": compare_settings([each.training for each in compared], names),
    }
    return page(request, "pages/results/differences", owner=comparison, report=report, groups=groups)
