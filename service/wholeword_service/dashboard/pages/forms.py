"""Serve the forms for training, comparing and importing. `forms.js` submits them to the API."""

from dataclasses import replace
from typing import Any

from fastapi import Request, Response

from wholeword.operations import OPERATIONS, operation_for
from wholeword.spec import Spec
from wholeword_service.backend import Scope
from wholeword_service.dashboard.pages.choices import FormChoices
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.fields import chosen_values, form_fields
from wholeword_service.database.rows import ComparisonRow, JobRow, TokenizerRow
from wholeword_service.jobs.queries import get_job
from wholeword_service.resources.names import unused_name
from wholeword_service.schemas import ComparisonRequest, ComparisonSpec, ImportOptions
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.web.dependencies import CallerScope

router = page_router()


@router.get("/train")
def train_page(
    request: Request,
    scope: CallerScope,
    corpus: str = "",
    glossary: str = "",
    extend: str = "",
    job: str = "",
    tokenizer: str = "",
) -> Response:
    """Show the training form. With `job` or `tokenizer`, it starts from that resource's settings."""
    earlier = get_job(scope, job) if job else get_tokenizer(scope, tokenizer) if tokenizer else None
    choices, name = FormChoices(scope, getattr(earlier, "deleted_inputs", {})), None
    if earlier and isinstance(spec := earlier.spec, Spec):
        asked = _as_submitted(scope, getattr(earlier, "job_id", job)) or spec
        values = chosen_values(asked) | {"preset": spec.preset}
        # A default name describes the settings, which are about to change.
        if operation_for(spec).label(spec) not in earlier.name:
            with scope.reading() as session:
                name = unused_name(session, scope, earlier.name, TokenizerRow)
    else:
        domain = next((each.domain for each in choices.corpora if each.id == corpus), None)
        values = {"corpora": [{"id": corpus}] if corpus else [], "glossary": glossary, "preset": domain}
        values |= {"extend": extend} if extend else {}
    return page(
        request,
        "pages/forms/train",
        choices=choices,
        values=values,
        fields=form_fields(Spec, values),
        name=name,
        is_repeat=earlier is not None,
        bases=[operation.base_field for operation in OPERATIONS if operation.base_field],
    )


def _as_submitted(scope: Scope, job_id: str) -> Spec | None:
    """Return a job's spec without what its corpora and its base decided, unless the job has been deleted."""
    with scope.reading() as session:
        job = session.get(JobRow, job_id)
        return Spec.model_validate(job.request) if job else None


@router.get("/compare")
def compare_page(request: Request, scope: CallerScope, job: str = "", tokenizer: str = "") -> Response:
    choices, name = FormChoices(scope), None
    values: dict[str, Any] = {"tokenizers": []}
    if job and isinstance((earlier := get_job(scope, job)).spec, ComparisonSpec):
        values = earlier.spec.model_dump(mode="json")
        values["tokenizers"][1:1] = values["baselines"]
        with scope.reading() as session:
            name = unused_name(session, scope, earlier.name, ComparisonRow)
    elif tokenizer:
        # Its own corpus is not offered, since that would flatter it.
        chosen, stored = get_tokenizer(scope, tokenizer), {each.id for each in choices.tokenizers}
        baselines = [each.tokenizer_id for each in chosen.contenders[1:] if each.tokenizer_id in stored]
        values = {"tokenizers": [chosen.id, *baselines]}
        if chosen.spec and chosen.spec.glossary in {each.id for each in choices.glossaries}:
            values["glossary"] = chosen.spec.glossary
        if chosen.spec:
            values["corpus"] = next(
                (it.id for it in choices.corpora if it.id in chosen.spec.evaluate_on), None
            )
    fields = form_fields(ComparisonRequest, values)
    subject, baseline = [*values["tokenizers"], None, None][:2]
    others = replace(fields["tokenizers"], label="Others", value=values["tokenizers"][2:])
    return page(
        request,
        "pages/forms/compare",
        choices=choices,
        fields=fields,
        name=name,
        subject=subject,
        baseline=baseline,
        others=others,
    )


@router.get("/import")
def import_page(request: Request) -> Response:
    return page(request, "pages/forms/import", options=form_fields(ImportOptions))
