"""Serve the forms for training, comparing and importing. `forms.js` submits them to the API."""

from fastapi import Request, Response
from fastapi.routing import APIRoute

from wholeword.spec import Spec
from wholeword_service.dashboard.pages.choices import FormChoices
from wholeword_service.dashboard.pages.responses import page, page_router
from wholeword_service.dashboard.views.fields import chosen_values, form_fields
from wholeword_service.jobs.queries import get_job
from wholeword_service.schemas import ComparisonSpec, CorpusOptions, GlossaryOptions, ImportOptions, Job
from wholeword_service.tokenizers.queries import get_tokenizer
from wholeword_service.web.dependencies import CallerScope

router = page_router()


def settings_form_url(job: Job) -> str | None:
    """Return the URL of a form with the job's settings. A kind's form, if it has one, is at `/KIND`."""
    paths = [route.path for route in router.routes if isinstance(route, APIRoute)]
    return f"/{job.kind}?job={job.id}" if f"/{job.kind}" in paths else None


@router.get("/train")
def train_page(
    request: Request,
    scope: CallerScope,
    corpus: str = "",
    glossary: str = "",
    job: str = "",
    tokenizer: str = "",
) -> Response:
    """Show the training form. With `job` or `tokenizer`, it starts from that resource's spec."""
    spec = get_job(scope, job).spec if job else get_tokenizer(scope, tokenizer).spec if tokenizer else None
    values = chosen_values(spec) if isinstance(spec, Spec) else {"glossary": glossary}
    return page(
        request,
        "pages/train",
        choices=FormChoices.of(scope),
        corpus=spec.corpora[0].id if isinstance(spec, Spec) else corpus,
        fields=form_fields(Spec, values),
        corpus_options=form_fields(CorpusOptions),
        glossary_options=form_fields(GlossaryOptions),
    )


@router.get("/compare")
def compare_page(request: Request, scope: CallerScope, job: str = "", tokenizer: str = "") -> Response:
    spec = get_job(scope, job).spec if job else None
    values = spec.model_dump(mode="json") if isinstance(spec, ComparisonSpec) else {}
    if tokenizer:
        chosen = get_tokenizer(scope, tokenizer)
        values = {"tokenizers": [each.tokenizer_id for each in chosen.contenders] or [chosen.id]}
        if chosen.spec:
            values |= {"corpus": chosen.spec.corpora[0].id, "glossary": chosen.spec.glossary}
    return page(
        request, "pages/compare", choices=FormChoices.of(scope), fields=form_fields(ComparisonSpec, values)
    )


@router.get("/import")
def import_page(request: Request) -> Response:
    return page(request, "pages/import", options=form_fields(ImportOptions))
