"""Render an adaptation as one HTML file that loads nothing else and runs no script."""

from markupsafe import Markup

from wholeword.adaptation.checks.verdict import INDEX_RULE, RULE
from wholeword.adaptation.result import Adaptation
from wholeword_reports.assets import source_digest, stylesheet
from wholeword_reports.rendering import create_environment
from wholeword_reports.views import adaptation as views


def render_adaptation(adaptation: Adaptation, *, name: str) -> str:
    style, template = stylesheet(), create_environment().get_template("adaptation.html")
    return template.render(
        name=name,
        adaptation=adaptation,
        warnings=[views.with_adapt_flags(warning, "`") for warning in adaptation.warnings],
        views=views,
        rule=RULE,
        index_rule=INDEX_RULE,
        style=Markup(style),
        policy=f"default-src 'none'; style-src {source_digest(style)}; img-src data:; base-uri 'none'; "
        "form-action 'none'",
    )
