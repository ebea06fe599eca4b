"""Serve the form that asks for advice, the list of advice, and the page of each."""

from dataclasses import replace
from typing import Any

from fastapi import Request, Response

from wholeword.advice.spec import SHORTLIST, AdviceSpec
from wholeword_reports.views import advice as views
from wholeword_service.advice.queries import get_advice, list_advice
from wholeword_service.dashboard.pages.choices import FormChoices
from wholeword_service.dashboard.pages.resources import Listing
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.fields import form_fields
from wholeword_service.jobs.queries import get_job
from wholeword_service.web.dependencies import CallerScope

router = page_router()


@router.get("/advise")
def advise_page(request: Request, scope: CallerScope, job: str = "", advice: str = "") -> Response:
    """Show the form. With `job` or `advice`, it starts from that resource's settings."""
    stored = get_advice(scope, advice) if advice else None
    spec = get_job(scope, job).spec if job else stored and stored.spec
    values: dict[str, Any] = spec.model_dump(exclude_defaults=True) if isinstance(spec, AdviceSpec) else {}
    current, *others = values.get("models") or [None]
    fields = form_fields(AdviceSpec, values)
    return page(
        request,
        "pages/forms/advise",
        choices=FormChoices(scope, stored.deleted_inputs if stored else {}),
        fields=fields,
        others=replace(fields["models"], label="Others", value=others),
        current=current,
        shortlist=SHORTLIST,
    )


@router.get("/advice")
def advice_list_page(request: Request, scope: CallerScope, query: Listing) -> Response:
    return page(request, "pages/lists/advice", found=list_advice(scope, query))


@router.get("/advice/{id}")
def advice_page(request: Request, scope: CallerScope, id: str) -> Response:
    advice = get_advice(scope, id)
    return page(
        request,
        "pages/advice",
        advice=advice,
        models=views.by_model(advice),
        columns=views.figure_columns(advice),
        chart=views.saving_chart(advice),
    )
