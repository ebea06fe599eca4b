"""The templates, and all that they may call. What `chips` or `formatting` did not draw is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from wholeword_service.dashboard.views import charts, chips, columns, figures, formatting, outcome, snippets

_FILTERS = (
    formatting.algorithm_name,
    formatting.count,
    formatting.decimal,
    formatting.duration,
    formatting.language_name,
    formatting.moment,
    formatting.percent,
    formatting.plural,
    formatting.prose,
    formatting.score,
    formatting.size,
    chips.draw_chip,
    chips.draw_cut,
    chips.draw_pieces,
)
_FUNCTIONS = (
    charts.language_charts,
    charts.pieces_chart,
    charts.savings_chart,
    charts.size_charts,
    columns.columns_of,
    columns.short_names,
    figures.category_figures,
    figures.figure_groups,
    figures.language_groups,
    outcome.outcome_of,
    snippets.curl,
    snippets.loading_code,
    snippets.spec_json,
)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({each.__name__: each for each in _FILTERS})
    environment.globals.update({each.__name__: each for each in _FUNCTIONS})
    return environment


def render(template: str, **context: Any) -> str:
    return _environment().get_template(f"{template}.html").render(context)
