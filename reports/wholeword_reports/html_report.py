"""A report as one HTML file that loads nothing, to send to a colleague."""

import base64
import hashlib
import heapq
from collections.abc import Sequence
from importlib.resources import files

from markupsafe import Markup

from wholeword.evaluation.report import Report, TermRow
from wholeword.formats.exports.checks import ExportCheck
from wholeword.spec import Spec
from wholeword_reports.rendering import create_environment
from wholeword_reports.views.summary import example_gains

MOST_TERMS = 2000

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
    """`total_terms` is for a caller who passes only some of the terms."""
    style, script = _static("style.css"), _static("common.js") + _static("report.js")
    kept = telling_terms(terms)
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
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
    )


def telling_terms(terms: Sequence[TermRow]) -> list[TermRow]:
    """The largest losses and the largest gains, a quarter of the places each; then the commonest."""
    places = range(len(terms))
    kept: set[int] = set()
    for change in ("worse", "better"):
        changed = [at for at in places if terms[at].change == change]
        kept.update(heapq.nlargest(MOST_TERMS // 4, changed, key=lambda at: abs(terms[at].tokens_saved or 0)))
    rest = (at for at in places if at not in kept)
    kept.update(heapq.nlargest(MOST_TERMS - len(kept), rest, key=lambda at: terms[at].occurrences))
    return sorted(
        (terms[at] for at in sorted(kept)), key=lambda it: (-(it.tokens_saved or 0), -it.occurrences)
    )


def _static(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
