"""Render the dashboard's templates. Those under `common/` belong to `wholeword_reports`."""

from typing import Any

from jinja2 import ChoiceLoader, PackageLoader

from wholeword.operations import operation_for
from wholeword_reports.rendering import TEMPLATES, create_environment
from wholeword_service.dashboard.views import snippets

_environment = create_environment(ChoiceLoader([PackageLoader(__package__), TEMPLATES]))
_environment.globals.update(
    curl=snippets.curl, loading_code=snippets.loading_code, operation_for=operation_for
)


def render(template: str, **context: Any) -> str:
    return _environment.get_template(f"{template}.html").render(context)
