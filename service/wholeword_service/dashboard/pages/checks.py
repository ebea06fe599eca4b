"""Serve a tokenizer's tab for checks. A finished check is shown on the page of its comparison."""

from typing import Any

from fastapi import Request, Response

from wholeword_service.backend import Scope
from wholeword_service.comparisons.queries import list_checks
from wholeword_service.dashboard.pages.choices import FormChoices
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.fields import form_fields
from wholeword_service.errors import NotFoundError
from wholeword_service.jobs.queries import get_job
from wholeword_service.schemas.comparisons import CheckSpec
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.web.dependencies import CallerScope

router = page_router()


@router.get("/tokenizers/{id}/check")
def checks_page(request: Request, scope: CallerScope, id: str) -> Response:
    return _form(request, scope, {"tokenizer": id})


@router.get("/check")
def check_page(request: Request, scope: CallerScope, job: str = "") -> Response:
    """Show the form with the settings of an earlier check."""
    if not isinstance(spec := get_job(scope, job).spec, CheckSpec):
        raise NotFoundError("That job is not a check.", "Start one from a tokenizer's page.")
    return _form(request, scope, spec.model_dump(exclude_defaults=True))


def _form(request: Request, scope: Scope, values: dict[str, Any]) -> Response:
    owner = get_tokenizer(scope, values["tokenizer"])
    return page(
        request,
        "pages/results/check",
        owner=owner,
        choices=FormChoices(scope),
        fields=form_fields(CheckSpec, values),
        checks={"data": list_checks(scope, owner.id), "has_more": False},
    )
