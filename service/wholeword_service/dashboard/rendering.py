"""Render the dashboard's templates. Those under `common/` belong to `wholeword_reports`."""

from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from wholeword.operations import operation_for
from wholeword_reports.rendering import TEMPLATES, create_environment
from wholeword_service.dashboard.views import snippets, wording
from wholeword_service.dashboard.views.fields import form_fields
from wholeword_service.database.columns import is_id
from wholeword_service.schemas import CorpusOptions, GlossaryOptions

_environment = create_environment(ChoiceLoader([PackageLoader(__package__), TEMPLATES]))
_environment.globals.update(
    curl=snippets.curl,
    loading_code=snippets.loading_code,
    operation_for=operation_for,
    CONFIDENTIAL_PRESETS=("medical", "legal"),
    CORPUS_OPTIONS=form_fields(CorpusOptions),
    GLOSSARY_OPTIONS=form_fields(GlossaryOptions),
)
_environment.filters["prose"] = wording.prose
_environment.tests["id"] = is_id


def render(template: str, **context: Any) -> str:
    return _environment.get_template(f"{template}.html").render(context)
