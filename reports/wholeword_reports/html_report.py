"""Render a report as one HTML file that loads nothing else, so that it can be sent to a colleague."""

import heapq
from collections.abc import Sequence

from markupsafe import Markup

from wholeword.evaluation.report import Report, TermRow
from wholeword.formats.exports.checks import ExportCheck
from wholeword.spec import Spec
from wholeword_reports.assets import source_digest, static_text, stylesheet
from wholeword_reports.rendering import create_environment
from wholeword_reports.views.summary import example_gains

MAX_TERMS = 2000

_environment = create_environment()


def render_report(
    report: Report,
    terms: Sequence[TermRow],
    *,
    name: str,
    spec: Spec | None = None,
    checks: Sequence[ExportCheck] = (),
    total_terms: int | None = None,
) -> str:
    """Return the page. If `terms` holds only some of the terms, `total_terms` gives their full number."""
    style, script = stylesheet(), static_text("common.js") + static_text("report.js")
    kept = select_report_terms(terms)
    return _environment.get_template("report.html").render(
        name=name,
        report=report,
        spec=spec,
        checks=checks,
        terms=kept,
        total_terms=total_terms or len(terms),
        gains=example_gains(kept),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {source_digest(style)}; script-src {source_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def select_report_terms(terms: Sequence[TermRow]) -> list[TermRow]:
    """Choose at most `MAX_TERMS` terms for the page.

    The largest losses and the largest gains each get up to a quarter of the rows, and the most frequent terms
    fill the rest.
    """
    indexes = range(len(terms))
    kept: set[int] = set()
    for change in ("worse", "better"):
        changed = [index for index in indexes if terms[index].change == change]
        kept.update(
            heapq.nlargest(MAX_TERMS // 4, changed, key=lambda index: abs(terms[index].tokens_saved or 0))
        )
    rest = (index for index in indexes if index not in kept)
    kept.update(heapq.nlargest(MAX_TERMS - len(kept), rest, key=lambda index: terms[index].occurrences))
    return sorted(
        (terms[index] for index in sorted(kept)),
        key=lambda each: (-(each.tokens_saved or 0), -each.occurrences),
    )
